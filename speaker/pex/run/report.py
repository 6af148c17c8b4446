"""Writes report.json, and the same figures for reading in report.md."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from navmodels.files import write_whole
from speaker.pex.masking import mask
from speaker.pex.run.figures import EDGES, consistency, draws, estimate, simulatability
from speaker.pex.run.folder import Row, Run, write_json
from speaker.pex.run.settings import STEPS

WRITERS = ("original", "optimised")
SCORES = {"pex": "As written", "masked": "With label words masked"}
EXAMPLES = 5


def write_report(run: Run) -> Path:
    """Needs the files of `evaluate`, and uses those of `simulate` once it is done."""
    report = _figures(run)
    write_json(run.folder / "report.json", report)
    write_whole(run.folder / "report.md", "\n".join(_page(report)).encode())
    return run.folder / "report.md"


def _figures(run: Run) -> dict[str, Any]:
    predicted, words = run.read("evaluate/predictions.jsonl"), run.settings.masked_words
    written = {writer: [row["explanations"] for row in run.read(f"evaluate/{writer}.jsonl")] for writer in WRITERS}
    right = np.array([row["prediction"] == run.texts[row["id"]]["label"] for row in predicted])
    labels, teacher = run.settings.asked.labels, np.array([row["prediction"] for row in predicted])
    report: dict[str, Any] = {
        "settings": asdict(run.settings),
        "texts": len(predicted),
        "truncated": sum(row["truncated"] for row in predicted),
        "accuracy": estimate(right[draws(len(right))].mean(1)),
        "predictions": {label: int((teacher == label).sum()) for label in labels},
        "wording": {w: _wording([one["explanation"] for row in written[w] for one in row], words) for w in WRITERS},
        "examples": [
            {"prediction": row["prediction"]} | {writer: written[writer][number][0] for writer in WRITERS}
            for number, row in enumerate(predicted[:EXAMPLES])
        ],
        "times": {step: run.read(f"{step}/done.json")[0] for step in STEPS if run.is_done(step)},
    }
    for score in SCORES:
        before, after = (np.array([[one[score] for one in row] for row in written[writer]]) for writer in WRITERS)
        report[score] = consistency(before, after)
        report[score]["by_prediction"] = {
            label: consistency(before[own], after[own]) for label in labels if (own := teacher == label).any()
        }
    if run.is_done("simulate"):
        students: dict[str, list[list[bool]]] = {}
        for row in run.read("simulate/students.jsonl"):
            students.setdefault(row["kind"], []).append([guess == labels[0] for guess in row["predictions"]])
        report["students"] = simulatability((teacher == labels[0]).tolist(), students)
    return report


def _wording(explanations: Sequence[str], words: Sequence[str]) -> dict[str, float]:
    """Signs of a writer that only announces the label, or has collapsed into a few stock sentences."""
    return {
        "with_label_word": float(np.mean([mask(one, words) != one for one in explanations])),
        "distinct": len(set(explanations)) / len(explanations),
        "words": float(np.mean([len(one.split()) for one in explanations])),
    }


def _page(report: dict[str, Any]) -> Iterator[str]:
    settings = report["settings"]
    predictions = " and ".join(f"{count} {label}" for label, count in report["predictions"].items())
    yield f"# PEX of {settings['model']}\n\n{settings['question']}\n"
    yield f"{report['texts']} {settings['held_out']} texts, of which {report['truncated']} were truncated."
    yield f"The fine-tuned model predicts {predictions}, with an accuracy of {_interval(report['accuracy'])}."
    yield "It gives every score. Brackets hold 95% intervals. A PEX of 0 or less is inconsistent.\n"
    for score, title in SCORES.items():
        yield f"## {title}\n"
        yield from _consistency(report[score])
    yield "## Wording\n"
    rows = [
        [writer, f"{own['with_label_word']:.1%}", f"{own['distinct']:.1%}", f"{own['words']:.1f}"]
        for writer, own in report["wording"].items()
    ]
    yield _table(["Explanations", "With a label word", "Distinct", "Words"], rows)
    rows = [
        [row["prediction"], *(f"{row[writer]['explanation']} ({row[writer]['pex']:+.2f})" for writer in WRITERS)]
        for row in report["examples"]
    ]
    yield _table(["The first texts' predictions", *WRITERS], rows)
    if "students" in report:
        yield f"## Students\n\n{settings['students']} of each kind, each taught {settings['shots']} examples.\n"
        rows = [[kind, _interval(f1)] for kind, f1 in report["students"].items()]
        yield _table(["Taught with", "Macro-F1 against the teacher"], rows)
    yield "## Time\n\nA step that was resumed counts only its last part.\n"
    rows = [[step, f"{t['wall_seconds']:.0f}", f"{t['cpu_seconds']:.0f}"] for step, t in report["times"].items()]
    yield _table(["Step", "Wall seconds", "CPU seconds"], rows)


def _consistency(figures: Row) -> Iterator[str]:
    rows = [
        [name, *(_interval(part[writer]["inconsistent"]) for writer in WRITERS), _interval(part["reduction"])]
        for name, part in [("all", figures), *((f"predicted {k}", v) for k, v in figures["by_prediction"].items())]
    ]
    yield _table(["Inconsistent", *WRITERS, "relative fall"], rows)
    bins = [f"up to {EDGES[0]}", *(f"{low} to {high}" for low, high in pairwise(EDGES)), f"above {EDGES[-1]}"]
    rows = [[name, *(str(figures[writer]["histogram"][n]) for writer in WRITERS)] for n, name in enumerate(bins)]
    rows.append(["mean", *(_interval(figures[writer]["pex"], ".2f") for writer in WRITERS)])
    rows.append(["share below 2", *(_interval(figures[writer]["below_2"]) for writer in WRITERS)])
    yield _table(["PEX", *WRITERS], rows)


def _interval(figure: Row | None, form: str = ".1%") -> str:
    return f"{figure['mean']:{form}} [{figure['low']:{form}}, {figure['high']:{form}}]" if figure else "undefined"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)
