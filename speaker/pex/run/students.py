"""Simulatability: how well a fresh model predicts the teacher after a few examples, with or without explanations."""

import random
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from torch import Tensor

from speaker.pex.likelihood import Continuation
from speaker.pex.run.explaining import explain
from speaker.pex.run.folder import Row, Run
from speaker.pex.run.learning import imitation_losses
from speaker.pex.training import Schedule, adapted, fine_tune

KINDS = ("labels", "original", "optimised")
STUDENT_BATCH = 2


def simulate(run: Run) -> None:
    """The three students of a seed share their examples, their order and their initial weights."""
    settings, predicted = run.settings, run.read("sample/predictions.jsonl")
    lessons = [choose_examples(predicted, settings.shots, settings.seed + seed) for seed in range(settings.students)]
    used = list({row["id"]: row for lesson in lessons for row in lesson}.values())
    explanations = {
        kind: {
            row["id"]: row["explanations"][0]["explanation"]
            for row in explain(run, f"simulate/{kind}.jsonl", run.load(*steps), used, [1.0])
        }
        for kind, steps in (("original", ["finetune"]), ("optimised", ["finetune", "train"]))
    }
    student = run.load()
    model, prompts = student.model, student.prompts

    def taught(row: Row, kind: str) -> list[Continuation]:
        text = prompts.fit(run.texts[row["id"]]["text"], reserve=settings.explanation_tokens)[0]
        why = [] if kind == "labels" else [prompts.explanation(text, row["prediction"], explanations[kind][row["id"]])]
        return [prompts.answer(text, row["prediction"]), *why]

    def losses(batch: list[list[Continuation]]) -> Iterator[Tensor]:
        return imitation_losses(model, [continuation for example in batch for continuation in example])

    def work(rows: Sequence[Row]) -> list[Row]:
        (row,) = rows
        schedule = Schedule(settings.student_epochs, STUDENT_BATCH, settings.student_rate, settings.seed + row["seed"])
        with adapted(model, settings.rank, schedule.seed):
            fine_tune(model, [taught(example, row["kind"]) for example in lessons[row["seed"]]], losses, schedule)
            return [row | {"predictions": student.predict([text["text"] for text in run.held_out])}]

    students = [{"seed": seed, "kind": kind} for seed in range(settings.students) for kind in KINDS]
    run.fill("simulate/students.jsonl", "Training students", students, 1, work)


def choose_examples(predicted: Sequence[Row], shots: int, seed: int) -> list[Row]:
    """As many of one predicted label as of the other, where there are enough."""
    sides: dict[str, list[Row]] = {}
    for row in random.Random(seed).sample(predicted, len(predicted)):
        sides.setdefault(row["prediction"], []).append(row)
    return [row for rows in zip_longest(*sides.values()) for row in rows if row][:shots]
