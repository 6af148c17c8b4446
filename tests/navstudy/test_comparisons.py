"""Sources against gold labels, and metrics against people."""

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

from navcore.errors import InputError
from navcore.formats.scores import read_scores
from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.analysis.metrics import Followed, prediction
from navstudy.analysis.sources import compare, disagreements
from navstudy.models import Task, TaskSet
from navstudy.services.tasks.sources import store_verdicts
from tests.support.factories import ROUTES, TURN, complete, join, make_researcher, make_study, make_tasks

TEXT = "walk on , turn left and stop"
ON, TURN_LEFT, LEFT = (5, 7), (10, 19), (15, 19)


def task(route, gold=(), **sources):
    made = Task(id=route, scene_id=1, path=[str(route)], instruction=TEXT, gold=[Span(*at).to_json() for at in gold])
    made.judged = {
        name: Verdict(error="no reply") if spans is None else Verdict(tuple(Span(*at, (), p) for at, p in spans))
        for name, spans in sources.items()
    }
    return made


def test_sources_are_measured_on_the_same_words_and_routes():
    tasks = [task(n, [TURN_LEFT], a=[(TURN_LEFT, 0.9), (ON, 0.2)], b=[(LEFT, 0.8), (ON, 0.9)]) for n in range(6)]
    tasks += [task(6, a=[], b=[(ON, 0.6)]), task(7, [TURN_LEFT], a=[], b=None)]
    found = compare(tasks, ["a", "b"])
    a, b = ([measure["mean"] for measure in source.measures] for source in found.sources)
    assert (found.tasks, found.wrong_words, a) == (7, 12, [1, 1, 1, 1, 0])
    assert b == pytest.approx([6 / 13, 0.5, 12 / 25, 0.25, 1])
    assert found.sources[1].curve == [(0, 0), (0.5, 0.5), (0.5, 6 / 13)]
    assert found.sources[1].differences[1] == {"mean": -0.5, "low": -0.5, "high": -0.5}
    assert [each.id for each in disagreements(tasks, ["a", "b"])] == list(range(7))


def test_paired_intervals_cancel_what_the_routes_share():
    tasks = [task(n, [LEFT], **dict.fromkeys("ab", [(LEFT, 0.9)] * (n % 2))) for n in range(12)]
    second = compare(tasks, ["a", "b"]).sources[1]
    assert second.measures[1]["high"] - second.measures[1]["low"] > 0.4
    assert second.differences[1] == {"mean": 0, "low": 0, "high": 0}


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_tau_is_scipys_by_instruction_and_by_system(seed):
    x, noise = np.random.default_rng(seed).integers(0, 5, (2, 8, 4)) / 4  # (routes, systems), with ties
    y = (x + noise) / 2
    followed = []
    for (route, system), value in np.ndenumerate(y):
        made = Task(id=len(followed), scene_id=1, path=[str(route)])
        followed.append(Followed(made, str(system), 1, {"success": 1.0, "ndtw": value}))
    found = prediction(followed, dict(enumerate(x.ravel())))
    assert found.by_instruction[0] is None  # everyone succeeded, so there is nothing to predict
    assert found.by_instruction[1]["mean"] == pytest.approx(kendalltau(x.ravel(), y.ravel()).statistic)
    assert found.by_instruction[1]["low"] < found.by_instruction[1]["mean"] < found.by_instruction[1]["high"]
    assert found.by_system[1]["mean"] == pytest.approx(kendalltau(x.mean(0), y.mean(0)).statistic)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "Scores\n\nID;Note;BLEU\na;fine;0,25\nb;;NA\n"),
        ("m.csv", "instr_id,bleu\na,25%\nb,\n"),
        ("m.json", '[{"instr_id": "a", "BLEU": 0.25}, {"instr_id": "b", "BLEU": NaN}]'),
        ("bleu.json", '{"a": 0.25, "b": null}'),
    ],
)
def test_scores_read_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert [(each.instr_id, each.scores) for each in read_scores(tmp_path / name)] == [("a", {"bleu": 0.25}), ("b", {})]


@pytest.mark.parametrize("cell", ["high", '"1,250"', "inf"])
def test_a_score_that_is_no_plain_number_is_named(tmp_path, cell):
    (tmp_path / "m.csv").write_text(f"instr_id,bleu\na,0.5\nb,{cell}\n")
    with pytest.raises(InputError, match="row 3: bleu"):
        read_scores(tmp_path / "m.csv")


def test_an_uploaded_metric_is_set_beside_people_and_the_detector(client_for):
    owner = make_researcher()
    names = [make_tasks([r | {"instruction": r["instruction"] + "!" * n} for r in ROUTES[:3]], owner) for n in range(3)]
    conditions = [{"name": name, "tasks": name} for name in names]
    study = make_study(owner=owner, tasks=names[0], conditions=conditions, routes_per_participant=3)
    for _ in names:
        person = join(study)
        complete(person, succeed=person.condition.name == names[0])
    for number, task_set in enumerate(TaskSet.objects.get(name=name) for name in names):
        doubt = Verdict((Span(TURN, TURN + 9, (), 0.1 if number else 0.9),))
        store_verdicts("detector", [(each, doubt) for each in task_set.tasks.all()])
    client, url = client_for(owner), f"/studies/{study.slug}/metrics/"

    def upload(lines):
        return client.post(url, {"file": SimpleUploadedFile("m.csv", "\n".join(lines).encode())}, follow=True)

    assert "say which in a column named system" in upload(["instr_id,spice", "task-0,1"]).text
    header, *lines = client.get(f"{url}instructions.csv").text.splitlines()
    page = upload([f"{header},SPICE", *(f"{line},{int(names[0] in line)}" for line in lines), "other,,,,1"]).text
    assert "Scores stored: spice (9). Not in this study: other." in page
    detector, spice = page.split('id="predictions"')[1].split("</table>")[0].split("<tr>")[-2:]
    assert (detector.count("<strong>-1.00"), spice.count("<strong>1.00")) == (4, 4)
    assert "Against the gold labels" in client.get(f"/tasks/{task_set.id}/compare/").text
