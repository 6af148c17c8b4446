import io
import json
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from speaker.pex import sampling
from speaker.pex.likelihood import log_likelihoods
from speaker.pex.run.explaining import explain
from speaker.pex.run.folder import Run
from speaker.pex.run.steps import do

QUESTION = ["--labels", "good,bad", "--question", "How is it?"]
SIZES = (
    "--finetune-texts 4 --sample-texts 5 --samples 3 --explanation-tokens 3 --dpo-epochs 1 --dpo-rate 0.003 --rank 2 "
    "--analysis-texts 2 "
    "--held-out-texts 2 --held-out-samples 2 --shots 2 --students 2 --student-epochs 1 --group-column hotel"
)


def pex(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("pex", *map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "reviews.csv"
    words = {"good": "lovely", "bad": "dirty"}
    rows = [f"Room {number} was {words[label]}.,{label},h{number}" for number in range(6) for label in words]
    path.write_text("\n".join(["text,label,hotel", *rows]))
    return path


@pytest.fixture(scope="module")
def finished(reviews, shallow_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    pex("run", reviews, "--out", folder, "--model", shallow_folder, *QUESTION, *SIZES.split())
    return folder


def test_score_prints_json_in_the_order_of_the_file_and_says_what_it_cut(tmp_path, shallow_folder):
    (tmp_path / "a.csv").write_text(
        "text,explanation,prediction\nZero stars from all of us,It is rude,BAD\nA gem,Praise,"
    )
    out, err = pex("score", tmp_path / "a.csv", *QUESTION, "--model", shallow_folder, "--text-tokens", 4)
    first, second = json.loads(out)
    assert first["prediction"] == "bad" and second["log_odds_without"] > 0
    assert first["pex"] == pytest.approx(first["log_odds_with"] - first["log_odds_without"])
    assert (first["truncated"], second["truncated"]) == (True, False) and "1 of 2 records were truncated" in err


def test_one_command_does_every_step_and_reports_on_held_out_texts(finished):
    run, report = Run.open(finished), json.loads((finished / "report.json").read_text())
    assert {run.texts[row["id"]]["split"] for row in run.read("evaluate/optimised.jsonl")} == {"test"}
    assert {run.texts[row["id"]]["split"] for row in run.read("train/pairs.jsonl")} == {"train"}
    assert sum(report["masked"]["optimised"]["histogram"]) == 4
    assert report["students"]["labels"]["low"] <= report["students"]["labels"]["high"]
    assert set(report["controls"]) == {"empty", "unrelated"} and report["controls"]["empty"]["size"]["mean"] > 0
    assert all(example["optimised"]["explanation"].startswith("The text mentions") for example in report["examples"])
    assert "Macro-F1 against the teacher" in (finished / "report.md").read_text()


def test_a_texts_explanations_are_paired_for_both_labels(finished):
    run = Run.open(finished)
    scores = {
        (r["id"], e["explanation"]): e["masked"] for r in run.read("sample/scored.jsonl") for e in r["explanations"]
    }
    rows = run.read("train/pairs.jsonl")
    assert any(row["pairs"] and row["opposite"] for row in rows)
    for row in rows:
        assert all(scores[row["id"], chosen] > scores[row["id"], rejected] for chosen, rejected in row["pairs"])
        assert all(scores[row["id"], chosen] < scores[row["id"], rejected] for chosen, rejected in row["opposite"])
        assert len(row["reference"]) == len(row["pairs"]) + len(row["opposite"])


@pytest.mark.parametrize("side", ["pairs", "opposite"])
def test_dpo_makes_the_chosen_explanations_likelier_against_the_rejected(finished, tmp_path, side):
    """One side at a time: two layers hardly read the label, so for them the two sides cancel."""
    run, margins = Run.open(shutil.copytree(finished, tmp_path / "run")), []
    rows = run.read("train/pairs.jsonl")
    for row in rows:
        if row[side]:
            first = 0 if side == "pairs" else len(row["pairs"])
            row |= {"pairs": [], "opposite": [], side: row[side][:1], "reference": [row["reference"][first]]}
    run.write("train/pairs.jsonl", rows)
    (run.folder / "train/done.json").unlink()
    do(run, "train")
    writer = run.load("finetune", "train")
    for row in filter(lambda row: row[side], rows):
        label = "good" if (row["prediction"] == "good") == (side == "pairs") else "bad"
        pair = [writer.prompts.explanation(run.texts[row["id"]]["text"], label, one) for one in row[side][0]]
        chosen, rejected = log_likelihoods(writer.model, pair).tolist()
        margins.append(chosen - rejected - (row["reference"][0][0] - row["reference"][0][1]))
    assert sum(margins) > 0.1


@pytest.mark.parametrize("score", ["pex", "masked"])
def test_the_report_and_the_command_say_first_that_a_label_got_worse(finished, tmp_path, score):
    run = Run.open(shutil.copytree(finished, tmp_path / "run"))
    for name, signs in {"predictions": (1, 1), "original": (-1, 1), "optimised": (1, -1)}.items():
        rows = run.read(f"evaluate/{name}.jsonl")
        for row, label, sign in zip(rows, ("good", "bad"), signs, strict=True):
            row["prediction"] = label
            for one in row.get("explanations", []):
                one.update({"pex": 1, "masked": 1, score: sign})
        run.write(f"evaluate/{name}.jsonl", rows)
    _, said = pex("evaluate", "--out", run.folder)
    first, second = (run.folder / "report.md").read_text().splitlines()[2:4]
    assert first.startswith('- "bad" got worse.') and first.endswith("before DPO, and 100.0% after.")
    assert second.startswith('- "good": ') and said.startswith(first[2:])
    assert run.read("report.json")[0]["worse"] == {"pex": [], "masked": [], score: ["bad"]}


def test_a_folder_of_the_first_release_keeps_its_figures_and_its_method_and_can_be_finished(shallow_folder, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("run-0.1.0"), tmp_path / "run")  # made by that release
    released, settings = (json.loads((folder / name).read_text()) for name in ("report.json", "settings.json"))
    (folder / "settings.json").write_text(json.dumps(settings | {"model": str(shallow_folder)}))
    pex("run", "--out", folder)
    run = Run.open(folder)
    (report,) = run.read("report.json")
    assert all(report[key] == released[key] for key in ("pex", "masked", "accuracy", "examples", "students"))
    assert (run.settings.opening, run.settings.temperature, run.settings.spare_samples) == ("", 1, 0)
    scored = run.read("evaluate/original.jsonl")
    for step in ("train", "evaluate"):
        (folder / step / "done.json").unlink()
    for path in (folder / "evaluate").glob("original*"):
        path.unlink()
    pex("run", "--out", folder)
    for old, new in zip(scored, run.read("evaluate/original.jsonl"), strict=True):
        assert [one["pex"] for one in new["explanations"]] == pytest.approx(
            [one["pex"] for one in old["explanations"]], abs=1e-3
        )


def test_spare_samples_replace_those_that_announce_a_label_or_break_off(finished, tmp_path, monkeypatch):
    drafts = ["it is good.", "the room was lovely, so it is good.", "the room was", "the bed was soft."]
    monkeypatch.setattr(sampling, "sample", lambda model, prompts, drawn, *_: [drafts[: len(drawn)] for _ in prompts])
    run = Run.open(shutil.copytree(finished, tmp_path / "run"))
    (row,) = explain(run, "written.jsonl", run.load(), [{"id": 0, "prediction": "good"}], [1.0, 1.0])
    assert [one["explanation"] for one in row["explanations"]] == [
        "The text mentions that the room was lovely.",
        "The text mentions that the bed was soft.",
    ]


def test_an_interrupted_step_keeps_its_rows_and_ends_with_the_same_file(finished, tmp_path):
    folder, reports = shutil.copytree(finished, tmp_path / "run"), []
    run = Run.open(folder, progress=lambda *report: reports.append(report))
    whole = run.read("sample/scored.jsonl")
    run.write("sample/scored.jsonl", whole[:4])
    (folder / "sample/done.json").unlink()
    do(run, "sample")
    assert run.read("sample/scored.jsonl") == whole
    assert [(done, total) for _, done, total in reports if done < total] == [(4, 5)]


def test_a_changed_flag_deletes_only_the_work_that_it_outdates_and_only_when_told_to(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "run")
    with pytest.raises(CommandError, match="changing --beta outdates train, evaluate, simulate; add --redo"):
        pex("train", "--out", folder, "--beta", 0.5)
    assert (folder / "report.md").exists()
    pex("sample", "--out", folder, "--beta", 0.5, "--redo")
    assert {path.name for path in folder.iterdir()} == {"settings.json", "texts.jsonl", "finetune", "sample"}
    with pytest.raises(CommandError, match="run `pex train` first"):
        pex("simulate", "--out", folder)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--label-column", "verdict"], "has no column named verdict"),
        (["--labels", "good,poor"], "line 3: label: 'bad' is a third label"),
        (["--samples", "1"], "--samples should be a whole number from 2 up"),
        (["--model", "."], "cannot be loaded"),
    ],
)
def test_a_run_that_cannot_start_says_why_and_writes_nothing(reviews, tmp_path, flags, message):
    with pytest.raises(CommandError, match=message):
        pex("run", reviews, "--out", tmp_path / "run", *QUESTION, *flags)
    assert not (tmp_path / "run").exists()
