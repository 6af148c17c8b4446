"""How fast PEX is scored, and how many of the demo's highlights get a reason: python -m benchmarks pex"""

import time
from collections.abc import Callable, Iterator

import torch

from benchmarks.inputs import DEMO, Row
from detector import Detector
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.highlights import choose_highlights
from navmodels.threads import one_thread
from speaker.pex.likelihood import Continuation
from speaker.pex.model import LanguageModel
from speaker.pex.question import Case, Question
from speaker.pex.reasons import explain_spans
from speaker.pex.scoring import Scorer

QUESTION = Question("Is this instruction clear or confusing?", ("clear", "very confusing"))
EXPLANATIONS = (
    "It names a landmark at every turn.",
    "It never says how far to walk, or which of the doors to take.",
    "The steps come in the order in which they are walked.",
    "The place to stop is vague.",
)


@torch.no_grad()
def plain_likelihood(model: LanguageModel, continuation: Continuation) -> float:
    """The textbook computation: one sequence, one pass."""
    prompt, tokens = continuation
    logits = model.network(torch.tensor([prompt + tokens], device=model.device)).logits[0]
    return sum(logits[len(prompt) - 1 + at].log_softmax(-1)[token].item() for at, token in enumerate(tokens))


def plain_pex(scorer: Scorer, case: Case) -> float:
    def log_odds(explanation: str | None) -> float:
        return sum(
            (1 if label == case.prediction else -1)
            * plain_likelihood(scorer.model, scorer.prompts.answer(case.text, label, explanation))
            for label in scorer.question.labels
        )

    return log_odds(case.explanation) - log_odds(None)


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float, float]:
    """The result, and the seconds of CPU and of the wall clock."""
    processor, wall = time.process_time(), time.perf_counter()
    with one_thread():
        result = work()
    return result, time.process_time() - processor, time.perf_counter() - wall


def measure() -> Iterator[Row]:
    model, tasks = LanguageModel.load(), read_tasks(DEMO / "tasks.json")
    scorer = Scorer(model, QUESTION)
    cases = [Case(task.instruction, one, "clear") for task, one in zip(tasks, EXPLANATIONS * 2, strict=False)]
    timed(lambda: scorer.score(cases[:1]))
    plain, plain_cpu, plain_wall = timed(lambda: [plain_pex(scorer, case) for case in cases])
    scores, cpu, wall = timed(lambda: scorer.score(cases))
    yield (
        f"Batched against one-at-a-time PEX, {len(cases)} different texts, one thread",
        f"{plain_cpu / cpu:.1f}× ({cpu:.1f} against {plain_cpu:.1f} CPU s; {wall:.1f} against {plain_wall:.1f} s)",
        "≥ 2×",
    )
    gap = max(abs(score.pex - expected) for score, expected in zip(scores, plain, strict=True))
    yield "Largest difference between the two", f"{gap:.0e}", "< 1e-3"

    detector, scenes = Detector.load(), SceneFolder(DEMO / "linden")
    highlights = [
        choose_highlights(task.instruction, annotation.spans, detector.threshold)
        for task, annotation in zip(tasks, detector.annotate(tasks, scenes), strict=True)
    ]
    reasons, cpu, wall = timed(lambda: explain_spans(tasks, highlights, scenes, model=model, detector=detector))
    yield f"Reasons for the demo's {sum(map(len, highlights))} highlights", f"{cpu:.1f} CPU s; {wall:.1f} s", ""
    for name, wanted in (("errors", True), ("correct phrases", False)):
        explained = [
            bool(own)
            for task, spans, found in zip(tasks, highlights, reasons, strict=True)
            for span, own in zip(spans, found, strict=True)
            if any(span.overlaps(error) for error in task.gold or ()) == wanted
        ]
        yield f"Highlights on {name} that get a reason", f"{sum(explained)} of {len(explained)}", ""
