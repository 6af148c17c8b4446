"""Writes report.json, and the same figures for reading in report.md."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.bootstrap import draws, estimate
from navmodels.files import write_whole
from speaker.pex.masking import mask
from speaker.pex.run.controls import CONTROLS
from speaker.pex.run.figures import EDGES, consistency, pull, simulatability, worse
from speaker.pex.run.folder import Row, Run, write_json
from speaker.pex.run.settings import STEPS
from speaker.pex.sentences import is_whole, share_from

WRITERS = ("original", "optimised")
SCORES = {"pex": "As written", "masked": "With label words masked"}
SHARES = {
    "with_label_word": "With a label word",
    "whole": "Whole sentences",
    "from_text": "Words from the text",
    "distinct": "Distinct",
}
EXAMPLES = 5


def write_report(run: Run) -> dict[str, Any]:
    """Needs the files of `evaluate`, and uses those of `simulate` once it is done."""
    report = _figures(run)
    write_json(run.folder / "report.json", report)
    write_whole(run.folder / "report.md", "\n".join(_page(report)).encode())
    return report


def _figures(run: Run) -> dict[str, Any]:
    predicted = run.read("evaluate/predictions.jsonl")
    written = {writer: [row["explanations"] for row in run.read(f"evaluate/{writer}.jsonl")] for writer in WRITERS}
    right = np.array([row["prediction"] == run.texts[row["id"]]["label"] for row in predicted])
    labels, teacher = run.settings.asked.labels, np.array([row["prediction"] for row in predicted])
    report: dict[str, Any] = {
        "settings": asdict(run.settings),
        "texts": len(predicted),
        "truncated": sum(row["truncated"] for row in predicted),
        "accuracy": estimate(right[draws(len(right))].mean(1)),
        "predictions": {label: int((teacher == label).sum()) for label in labels},
        "wording": {writer: _wording(run, run.read(f"evaluate/{writer}.jsonl")) for writer in WRITERS},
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
    if controls := run.read("evaluate/controls.jsonl"):
        scores = {name: np.array([row[name] for row in controls]) for name in CONTROLS}
        report["controls"] = {name: pull(own, teacher == labels[0]) for name, own in scores.items()}
    if run.is_done("simulate"):
        students: dict[str, list[list[bool]]] = {}
        for row in run.read("simulate/students.jsonl"):
            students.setdefault(row["kind"], []).append([guess == labels[0] for guess in row["predictions"]])
        report["students"] = simulatability((teacher == labels[0]).tolist(), students)
    return {"worse": {score: worse(report[score]["by_prediction"]) for score in SCORES}} | report


def _wording(run: Run, rows: list[Row]) -> dict[str, float]:
    """Signs of a writer that announces the label, rambles, makes things up, or has collapsed into stock sentences."""
    settings = run.settings
    written = [(one["explanation"], run.texts[row["id"]]["text"]) for row in rows for one in row["explanations"]]
    return {
        "with_label_word": float(np.mean([mask(one, settings.masked_words) != one for one, _ in written])),
        "whole": float(np.mean([is_whole(one) for one, _ in written])),
        "from_text": float(np.mean([share_from(one.removeprefix(settings.opening), text) for one, text in written])),
        "distinct": len({one for one, _ in written}) / len(written),
        "words": float(np.mean([len(one.split()) for one, _ in written])),
    }


def outcome(report: dict[str, Any]) -> Iterator[str]:
    """A sentence for each label, with bad news first."""

    def change(score: str, label: str) -> str:
        own = report[score]["by_prediction"][label]
        before, after = (own[writer]["inconsistent"]["mean"] for writer in WRITERS)
        return f"{before:.1%} of its explanations were inconsistent before DPO, and {after:.1%} after."

    told: dict[str, str] = {}
    for score, labels in reversed(report["worse"].items()):
        told |= {label: f'"{label}" got worse. {SCORES[score]}, {change(score, label)}' for label in labels}
    for label, count in report["predictions"].items():
        if not count:
            told[label] = f'"{label}" was never predicted, so nothing is known of its explanations.'
    yield from told.values()
    yield from (f'"{label}": {change("pex", label)}' for label in report["predictions"] if label not in told)


def _page(report: dict[str, Any]) -> Iterator[str]:
    settings = report["settings"]
    predictions = " and ".join(f"{count} {label}" for label, count in report["predictions"].items())
    yield f"# PEX of {settings['model']}\n"
    yield "".join(f"- {sentence}\n" for sentence in outcome(report))
    yield f"{settings['question']}\n"
    yield f"{report['texts']} {settings['held_out']} texts, of which {report['truncated']} were truncated."
    yield f"The fine-tuned model predicts {predictions}, with an accuracy of {_interval(report['accuracy'])}."
    yield "It gives every score. Brackets hold 95% intervals. A PEX of 0 or less is inconsistent.\n"
    for score, title in SCORES.items():
        yield f"## {title}\n"
        yield from _consistency(report[score])
    if "controls" in report:
        yield "## The scorer\n\nAn analysis that says nothing about the text should move the log odds by about 0.\n"
        rows = [[name, *(_interval(one, ".2f") for one in own.values())] for name, own in report["controls"].items()]
        first = next(iter(report["predictions"]))
        yield _table(["Analysis", f"Mean shift towards {first}", "Mean PEX", "Mean size of the shift"], rows)
    yield "## Wording\n"
    rows = [
        [writer, *(f"{own[share]:.1%}" for share in SHARES), f"{own['words']:.1f}"]
        for writer, own in report["wording"].items()
    ]
    yield _table(["Explanations", *SHARES.values(), "Words"], rows)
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
    parts = {f"predicted {label}": own for label, own in figures["by_prediction"].items()} | {"all": figures}
    rows = [
        [name, *(_interval(part[writer]["inconsistent"]) for writer in WRITERS), _interval(part["reduction"])]
        for name, part in parts.items()
    ]
    yield _table(["Inconsistent", *WRITERS, "relative fall"], rows)
    rows = [[name, *(_interval(part[writer]["pex"], ".2f") for writer in WRITERS)] for name, part in parts.items()]
    yield _table(["Mean PEX", *WRITERS], rows)
    bins = [f"up to {EDGES[0]}", *(f"{low} to {high}" for low, high in pairwise(EDGES)), f"above {EDGES[-1]}"]
    rows = [[name, *(str(figures[writer]["histogram"][n]) for writer in WRITERS)] for n, name in enumerate(bins)]
    rows.append(["share below 2", *(_interval(figures[writer]["below_2"]) for writer in WRITERS)])
    yield _table(["PEX", *WRITERS], rows)


def _interval(figure: Row | None, form: str = ".1%") -> str:
    return f"{figure['mean']:{form}} [{figure['low']:{form}}, {figure['high']:{form}}]" if figure else "undefined"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)
