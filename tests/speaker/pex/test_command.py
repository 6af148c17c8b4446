import io
import json
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from speaker.pex import sampling
from speaker.pex.likelihood import log_likelihoods
from speaker.pex.masking import pattern
from speaker.pex.run.explaining import explain, explain_optimised
from speaker.pex.run.folder import Run
from speaker.pex.run.steps import do
from speaker.pex.run.writers import writers

QUESTION = ["--labels", "good,bad", "--question", "How is it?"]
SIZES = (
    "--finetune-texts 4 --sample-texts 9 --samples 3 --explanation-tokens 3 --dpo-epochs 2 --dpo-rate 0.003 --rank 2 "
    "--analysis-texts 2 --dpo-rounds 2 "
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
    assert sum(report["masked"]["optimised"]["histogram"]) == 4
    assert report["students"]["labels"]["low"] <= report["students"]["labels"]["high"]
    assert set(report["controls"]) == {"empty", "unrelated"} and report["controls"]["empty"]["size"]["mean"] > 0
    assert all(example["optimised"]["explanation"].startswith("The writer says") for example in report["examples"])
    assert "Macro-F1 against the teacher" in (finished / "report.md").read_text()


def test_each_round_pairs_texts_of_its_own_for_the_writer_of_their_prediction(finished):
    run, used = Run.open(finished), []
    for writer in writers(run.settings):
        for folder, samples in zip(writer.rounds, ("sample", writer.rounds[1]), strict=True):
            scored = run.read(f"{samples}/scored.jsonl")
            scores = {(r["id"], one["explanation"]): one["masked"] for r in scored for one in r["explanations"]}
            for row in run.read(f"{folder}/pairs.jsonl"):
                assert [row["prediction"]] == writer.labels and run.texts[row["id"]]["split"] == "train"
                assert all(scores[row["id"], chosen] > scores[row["id"], rejected] for chosen, rejected in row["pairs"])
                used.append(row["id"])
    assert len(used) == len(set(used)) > 3


def test_each_round_makes_its_chosen_explanations_likelier_than_the_round_before_did(finished):
    run = Run.open(finished)
    writer = max(writers(run.settings), key=lambda writer: len(writer.own(run.read("sample/predictions.jsonl"))))

    def margin(folder, trained):
        scorer = run.load("finetune", *trained)
        wanted = [
            scorer.prompts.explanation(run.texts[row["id"]]["text"], row["prediction"], one)
            for row in run.read(f"{folder}/pairs.jsonl")
            for one in row["pairs"][0]
        ]
        return -log_likelihoods(scorer.model, wanted).view(-1, 2).diff().sum().item()

    for number, folder in enumerate(writer.rounds):
        references = [row["reference"][0] for row in run.read(f"{folder}/pairs.jsonl")]
        before = margin(folder, writer.rounds[:number])
        assert before == pytest.approx(sum(chosen - rejected for chosen, rejected in references), abs=1e-2)
        assert margin(folder, writer.rounds[: number + 1]) > before + 0.1


def test_a_held_out_text_is_explained_by_the_writer_of_its_prediction(finished, tmp_path, monkeypatch):
    run, loaded = Run.open(shutil.copytree(finished, tmp_path / "run")), []
    monkeypatch.setattr(run, "load", lambda *trained: loaded.append(trained[-1]) or Run.load(run, *trained))
    monkeypatch.setattr(sampling, "sample", lambda model, prompts, *_: [[f"{loaded[-1]}."] for _ in prompts])
    predicted = [{"id": number, "prediction": label} for number, label in enumerate(["bad", "good", "bad"])]
    rows = explain_optimised(run, "evaluate", "again.jsonl", predicted, [1.0])
    assert [row["explanations"][0]["explanation"].split()[-1] for row in rows] == [
        f"train/label-{number}/round-2." for number in (2, 1, 2)
    ]


def test_a_barred_word_is_never_drawn(smol):
    prompt = tuple(smol.tokenizer.encode("The opposite of bad is"))
    barred = sampling.tokens_matching(smol, pattern(["good"]))
    free, held = (sampling.sample(smol, [prompt], [0.3] * 4, 2, 0, tokens)[0] for tokens in ([], barred))
    assert any("good" in one for one in free) and not any("good" in one.lower() for one in held)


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
    shutil.rmtree(folder / "train/adapter")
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
        "The writer says that the room was lovely.",
        "The writer says that the bed was soft.",
    ]


def test_an_interrupted_step_keeps_its_rows_and_ends_with_the_same_file(finished, tmp_path):
    folder, reports = shutil.copytree(finished, tmp_path / "run"), []
    run = Run.open(folder, progress=lambda *report: reports.append(report))
    whole = run.read("sample/scored.jsonl")
    run.write("sample/scored.jsonl", whole[:2])
    (folder / "sample/done.json").unlink()
    do(run, "sample")
    assert run.read("sample/scored.jsonl") == whole
    assert [(done, total) for _, done, total in reports if done < total] == [(2, 3)]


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
