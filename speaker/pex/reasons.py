"""One-sentence reasons for highlights, worded from the detector's evidence and ranked by PEX."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from detector import Detector
from navcore.errors import InputError, naming
from navcore.highlights import MAX_SUGGESTIONS
from navcore.scenes import Scene
from navcore.spans import DELETE, Span
from navcore.tasks import Task
from navmodels.progress import Progress, silent
from speaker.pex.evidence import Evidence
from speaker.pex.model import LanguageModel
from speaker.pex.question import Case, Question
from speaker.pex.scoring import Scorer
from speaker.pex.wording import Correction, candidates, describe_route

WRONG = "no"
QUESTION = Question("Does the phrase match the route?", ("yes", WRONG))


@dataclass(frozen=True)
class Reason:
    text: str
    pex: float


def explain_spans(
    tasks: Sequence[Task],
    spans: Sequence[Sequence[Span]],
    scenes: Mapping[str, Scene],
    *,
    model: str | Path | LanguageModel | None = None,
    cache: Path | None = None,
    progress: Progress | None = None,
    detector: Detector | None = None,
) -> list[list[list[Reason]]]:
    """For each task and each of its spans, the reasons that make `model` surer that the span is wrong, best first.

    `detector` is the one that flagged the spans, if not the default, which keeps its embeddings in `cache`.
    """
    progress = progress or silent
    proposed = propose(tasks, spans, scenes, detector or Detector.load(cache=cache), progress)
    cases = [case for task in proposed for span in task for case in span]
    scores = {}
    if cases:
        judge = model if isinstance(model, LanguageModel) else LanguageModel.load(model)
        scores = dict(zip(cases, Scorer(judge, QUESTION).score(cases, progress=progress), strict=True))

    def ranked(span: list[Case]) -> list[Reason]:
        reasons = [Reason(case.explanation, scores[case].pex) for case in span]
        return sorted((reason for reason in reasons if reason.pex > 0), key=lambda reason: -reason.pex)

    return [[ranked(span) for span in task] for task in proposed]


def propose(
    tasks: Sequence[Task],
    spans: Sequence[Sequence[Span]],
    scenes: Mapping[str, Scene],
    detector: Detector,
    progress: Progress = silent,
) -> list[list[list[Case]]]:
    """Every candidate, before ranking, with the text from which the language model judges its span."""
    if len(tasks) != len(spans):
        raise InputError(f"there are {len(tasks)} tasks but {len(spans)} lists of spans")
    detector.grounder.prepare([task for task, own in zip(tasks, spans, strict=True) if own], scenes, progress)
    proposed = []
    for done, (task, own) in enumerate(zip(tasks, spans, strict=True), 1):
        with naming(f"task {task.instr_id}"):
            proposed.append(list(_cases(task, own, scenes, detector)) if own else [])
        progress("Wording reasons", done, len(tasks))
    return proposed


def _cases(task: Task, spans: Sequence[Span], scenes: Mapping[str, Scene], detector: Detector) -> Iterator[list[Case]]:
    def read(instruction: str) -> Evidence:
        return Evidence(detector.read(replace(task, instruction=instruction), scenes))

    evidence = read(task.instruction)
    route, seen = describe_route(evidence), detector.refuted_by_pictures(evidence.reading)
    for span in spans:
        if not 0 <= span.start < span.end <= len(task.instruction):
            raise InputError(f"the span {span.start} to {span.end} is not within the instruction")
        shown = replace(span, suggestions=span.suggestions[:MAX_SUGGESTIONS])
        before, after = task.instruction[: span.start], task.instruction[span.end :]
        corrections = [
            Correction(Span(span.start, span.start + len(text)), read(before + text + after))
            for text in shown.suggestions
            if text != DELETE
        ]
        phrase = span.text(task.instruction)
        sentence = (re.split(r"[.!?]", before)[-1] + phrase + re.split(r"[.!?]", after)[0]).strip()
        text = f'{route}\nThe instruction says: {sentence}.\nThe phrase: "{phrase}"'
        yield [Case(text, reason, WRONG) for reason in candidates(evidence, shown, corrections, seen)]
