"""Simulatability: how well a fresh model predicts the teacher after a few examples, with or without explanations."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from torch import Tensor

from speaker.pex.likelihood import Continuation
from speaker.pex.run.explaining import explain, explain_optimised
from speaker.pex.run.folder import Row, Run
from speaker.pex.run.learning import imitation_losses
from speaker.pex.training import Schedule, adapted, fine_tune

KINDS = ("labels", "original", "optimised")


def simulate(run: Run) -> None:
    """The three students of a seed share their examples, their order and their initial weights."""
    settings, predicted = run.settings, run.read("sample/predictions.jsonl")
    lessons = [choose_examples(predicted, settings.shots, settings.seed + seed) for seed in range(settings.students)]
    used = list({row["id"]: row for lesson in lessons for row in lesson}.values())
    written = {
        "original": explain(run, "simulate/original.jsonl", run.load("finetune"), used, [settings.temperature]),
        "optimised": explain_optimised(run, "simulate", "optimised.jsonl", used, [settings.temperature]),
    }
    explanations = {
        kind: {row["id"]: row["explanations"][0]["explanation"] for row in rows} for kind, rows in written.items()
    }
    student = run.load()
    model, prompts = student.model, student.prompts

    def taught(row: Row, kind: str) -> list[Continuation]:
        text = run.fitted(prompts, row["id"])
        why = [] if kind == "labels" else [prompts.explanation(text, row["prediction"], explanations[kind][row["id"]])]
        return [prompts.answer(text, row["prediction"]), *why]

    def losses(batch: list[list[Continuation]]) -> Iterator[Tensor]:
        return imitation_losses(model, [continuation for example in batch for continuation in example])

    def work(rows: Sequence[Row]) -> list[Row]:
        (row,) = rows
        # A step takes one example of each label. Steps on one label alone leave a student that always gives that label.
        examples = [taught(example, row["kind"]) for example in lessons[row["seed"]]]
        steps = [list(chain(*examples[first : first + 2])) for first in range(0, len(examples), 2)]
        schedule = Schedule(settings.student_epochs, 1, settings.student_rate, settings.seed + row["seed"])
        with adapted(model, settings.rank, schedule.seed):
            fine_tune(model, steps, losses, schedule)
            return [row | {"predictions": student.predict([text["text"] for text in run.held_out])}]

    students = [{"seed": seed, "kind": kind} for seed in range(settings.students) for kind in KINDS]
    run.fill("simulate/students.jsonl", "Training students", students, 1, work)


def choose_examples(predicted: Sequence[Row], shots: int, seed: int) -> list[Row]:
    """The two predicted labels in turn, for as long as there are enough of each."""
    sides: dict[str, list[Row]] = {}
    for row in random.Random(seed).sample(predicted, len(predicted)):
        sides.setdefault(row["prediction"], []).append(row)
    return [row for rows in zip_longest(*sides.values()) for row in rows if row][:shots]
