"""The two steps that write and score explanations: of training texts for DPO, and of held-out texts to test it.

The fine-tuned model makes every prediction and gives every score. DPO changes only who writes the explanation.
"""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

from speaker.pex import sampling
from speaker.pex.masking import mask
from speaker.pex.question import Case
from speaker.pex.run.folder import Row, Run
from speaker.pex.scoring import Scorer

TEMPERATURES = (1.0, 1.2)
DRAFTS = 48  # explanations written side by side
MOST_PROMPTS = 12  # each draft's attention passes over all the prompts beside it


def sample(run: Run) -> None:
    settings, teacher = run.settings, run.load("finetune")
    predicted = _predict(run, "sample", teacher, run.part("train", settings.sample_texts))
    temperatures = list(islice(cycle(TEMPERATURES), settings.samples))
    written = explain(run, "sample/written.jsonl", teacher, predicted, temperatures)
    _score(run, "sample/scored.jsonl", teacher, written)


def evaluate(run: Run) -> None:
    """Only one model is in memory at a time."""
    temperatures = [1.0] * run.settings.held_out_samples
    predicted = _predict(run, "evaluate", run.load("finetune"), run.held_out)
    after = explain(run, "evaluate/optimised-written.jsonl", run.load("finetune", "train"), predicted, temperatures)
    teacher = run.load("finetune")
    before = explain(run, "evaluate/original-written.jsonl", teacher, predicted, temperatures)
    _score(run, "evaluate/original.jsonl", teacher, before)
    _score(run, "evaluate/optimised.jsonl", teacher, after)


def _predict(run: Run, step: str, teacher: Scorer, texts: Sequence[Row]) -> list[Row]:
    def work(rows: Sequence[Row]) -> list[Row]:
        predictions = teacher.predict([row["text"] for row in rows])
        return [
            {"id": row["id"], "prediction": prediction, "truncated": teacher.prompts.fit(row["text"])[2]}
            for row, prediction in zip(rows, predictions, strict=True)
        ]

    return run.fill(f"{step}/predictions.jsonl", "Predicting", texts, 32, work)


def explain(run: Run, name: str, writer: Scorer, predicted: Sequence[Row], temperatures: Sequence[float]) -> list[Row]:
    limit, prompts = run.settings.explanation_tokens, writer.prompts

    def work(rows: Sequence[Row]) -> list[Row]:
        asked = [
            prompts.why(prompts.fit(run.texts[row["id"]]["text"], reserve=limit)[0], row["prediction"]) for row in rows
        ]
        samples = sampling.sample(writer.model, asked, temperatures, limit, run.settings.seed + 7919 * rows[0]["id"])
        return [
            row | {"explanations": [{"explanation": text} for text in texts]}
            for row, texts in zip(rows, samples, strict=True)
        ]

    size = min(max(1, DRAFTS // len(temperatures)), MOST_PROMPTS)
    return run.fill(name, f"Writing {name}", predicted, size, work)


def _score(run: Run, name: str, teacher: Scorer, written: Sequence[Row]) -> None:
    hide = partial(mask, words=run.settings.masked_words)

    def scored(row: Row) -> Row:
        plain = [one["explanation"] for one in row["explanations"]]
        distinct = list(dict.fromkeys([*plain, *map(hide, plain)]))
        scores = teacher.score([Case(run.texts[row["id"]]["text"], one, row["prediction"]) for one in distinct])
        pex = {one: score.pex for one, score in zip(distinct, scores, strict=True)}
        return row | {
            "explanations": [{"explanation": one, "pex": pex[one], "masked": pex[hide(one)]} for one in plain]
        }

    run.fill(name, f"Scoring {name}", written, 4, lambda rows: [scored(row) for row in rows])
