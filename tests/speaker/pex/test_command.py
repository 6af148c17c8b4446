import io
import json
import shutil

import pytest
from django.core.management import CommandError, call_command

from speaker.pex.likelihood import log_likelihoods
from speaker.pex.run.folder import Run
from speaker.pex.run.steps import do

QUESTION = ["--labels", "good,bad", "--question", "How is it?"]
SIZES = (
    "--finetune-texts 4 --sample-texts 5 --samples 3 --explanation-tokens 3 --dpo-epochs 1 --dpo-rate 0.003 --rank 2 "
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
    assert "Macro-F1 against the teacher" in (finished / "report.md").read_text()


def test_dpo_makes_the_chosen_explanations_likelier_against_the_rejected(finished):
    run, margins = Run.open(finished), []
    writer = run.load("finetune", "train")
    for row in run.read("train/pairs.jsonl"):
        text = run.texts[row["id"]]["text"]
        pair = [writer.prompts.explanation(text, row["prediction"], one) for one in row["pairs"][0]]
        chosen, rejected = log_likelihoods(writer.model, pair).tolist()
        margins.append(chosen - rejected - (row["reference"][0][0] - row["reference"][0][1]))
    assert sum(margins) > 0.1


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
