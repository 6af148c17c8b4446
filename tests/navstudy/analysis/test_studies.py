"""The analysis of real studies, through the API, the command and the pages."""

import json
import re

import numpy as np
import pytest

from navstudy.analysis import analyze
from navstudy.analysis.latex import as_latex
from navstudy.analysis.methods import methods_paragraph
from navstudy.analysis.report import as_html
from navstudy.analysis.tex import escape
from navstudy.analysis.text import as_text
from navstudy.kinds.follow.export import CORRECTIONS
from navstudy.models import Participant
from navstudy.services.export import Selection
from navstudy.services.export.trials import detail_rows, staged, trial_rows
from tests.support import factories as make
from tests.support.commands import run

HOSTILE = r"<i>50% & $x_1$</i> \input{a}"
BOTH = [make.PLAIN, make.SUGGESTIONS]


@pytest.fixture(scope="module")
def study(db):
    """Twelve people's results, beside every kind of trial that is not a result."""
    study = make.make_study(
        owner=make.make_researcher(),
        title=HOSTILE,
        conditions=[make.PLAIN, make.SUGGESTIONS | {"name": HOSTILE, "goal_check": False}],
        routes_per_participant=3,
        check_tasks=make.make_tasks(make.CHECK),
    )
    random = np.random.default_rng(0)
    people = [make.join(study) for _ in range(17)]
    for person in people[:15]:
        while person.status == Participant.Status.ACTIVE:
            make.play(person, random.random() < 0.7)
    changes = [{"exclusion": "a bot"}, {"kind": "simulated"}, {"kind": "preview"}]
    for person, change in zip(people[12:], changes, strict=False):
        Participant.objects.filter(id=person.id).update(**change)
    make.send(people[15], {"kind": "stop"})  # scored, and never rated
    make.send(people[16], {"kind": "visibility", "visible": False})  # begun, and never scored
    return study


def test_means_are_those_of_the_exported_trials(study):
    rows, analysis = list(trial_rows([one for one in staged(Selection(study)) if one.counted])), analyze(study)
    assert (analysis.counts.trials, analysis.counts.unfinished, analysis.counts.excluded) == (37, 1, 1)
    for condition in analysis.conditions:
        for key in condition.estimates.keys() - {"checks"}:
            values = [row[key] for row in rows if row["condition"] == condition.name and key in row]
            assert (condition.estimates[key].n, condition.estimates[key].mean) == pytest.approx(
                (len(values), np.mean(values))
            )


def test_checks_are_not_a_result_where_none_were_offered(study):
    analysis = analyze(study)
    assert [condition.estimates["checks"].mean for condition in analysis.conditions] == [0, None]
    assert "checks" not in {contrast.measure for contrast in analysis.contrasts}


def test_the_command_the_api_and_the_page_give_the_same_numbers(study, client_for, tmp_path):
    client, url, analysis = client_for(study.owner), f"/studies/{study.slug}/analysis", analyze(study)
    printed = run("analyze", study.slug, "--json", "--latex", tmp_path / "t.tex", "--report", tmp_path / "r.html")
    assert json.loads(printed.stdout) == analysis.to_json() == client.get(f"{url}.json").json()
    assert client.get(f"{url}.tex").text == (tmp_path / "t.tex").read_text()
    success = analysis.conditions[0].estimates["success"]
    texts = client.get(f"{url}/").text, (tmp_path / "r.html").read_text(), as_latex(analysis), as_text(analysis)
    assert all(f"[{100 * success.low:.1f}, {100 * success.high:.1f}]" in text for text in texts)


def test_a_file_that_cannot_be_written_leaves_no_other_behind(study, tmp_path):
    done = run("analyze", study.slug, "--report", tmp_path / "r.html", "--latex", tmp_path, ok=False)
    assert "cannot be written" in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_a_dry_run_is_kept_apart_and_marked_everywhere(study, client_for):
    client, url = client_for(study.owner), f"/studies/{study.slug}/analysis"
    for ending in ("/", ".html", ".tex"):
        assert "SIMULATED" in client.get(f"{url}{ending}?simulated").text
        assert "SIMULATED" not in client.get(url + ending).text
    data = client.get(f"{url}.json?simulated")
    assert (data.json()["simulated"], data.json()["counts"]["trials"]) == (True, 3)
    assert "-simulated-" in data["Content-Disposition"]
    assert "SIMULATED" in as_text(analyze(study, simulated=True))
    links = re.findall(rf'href="({url}\.[^"]*|\?[^"]*)"', client.get(f"{url}/?simulated").text)
    assert len(links) > 3
    assert all("simulated" in link for link in links)


def test_another_researcher_sees_nothing(study, client_for):
    client = client_for(make.make_researcher())
    assert {client.get(f"/studies/{study.slug}/analysis{end}").status_code for end in ("/", ".html", ".json")} == {404}
    assert study.slug not in client.get("/planner/").text
    assert "Nothing was simulated" in client.get("/planner/", {"pilot": study.slug}).text


def test_users_text_stays_text(study, client_for):
    analysis = analyze(study)
    for html in (as_html(analysis), client_for(study.owner).get(f"/studies/{study.slug}/analysis/").text):
        assert "<i>" not in html
        assert "&lt;i&gt;50% &amp;" in html
    escaped = r"\textless{}i\textgreater{}50\% \& \$x\_1\$\textless{}/i\textgreater{} \textbackslash{}input\{a\}"
    assert as_latex(analysis).count(escaped) == 6
    assert escape("[*#~^") == r"{[}{*}\#\textasciitilde{}\textasciicircum{}"


def test_the_report_loads_nothing(study):
    assert not re.search(r"<script|<link|src=|href=|url\(", as_html(analyze(study)))


def test_the_methods_say_what_this_study_did_and_nothing_else(study):
    text = methods_paragraph(analyze(study))
    said = ["37 trials from 13 participants (1 to 3 each) on 6 routes", "excluded 1 other", "between subjects"]
    said += ["gold labels and suggested corrections, and offered no goal check", "check task", "not been closed"]
    assert [words for words in said if words not in text] == []
    assert not re.search("Latin|practice|detector|Holm|simulated|elsewhere", text)


@pytest.mark.parametrize("people", [0, 1])
def test_no_trials_one_participant_and_an_empty_condition_give_nulls(people, client_for):
    study = make.make_study(owner=make.make_researcher(), conditions=BOTH, routes_per_participant=2)
    for _ in range(people):
        make.complete(make.join(study))
    analysis = analyze(study)
    data = json.loads(json.dumps(analysis.to_json(), allow_nan=False))
    empty, other = sorted((condition["success"] for condition in data["conditions"].values()), key=lambda e: e["n"])
    assert empty == {"n": 0, "mean": None, "low": None, "high": None}
    assert other == {"n": 2 * people, "mean": 1 if people else None, "low": None, "high": None}
    assert data["contrasts"] == []
    page = client_for(study.owner).get(f"/studies/{study.slug}/analysis/?measure=unknown")
    assert page.status_code == 200
    for text in (page.text, as_html(analysis), as_latex(analysis), as_text(analysis)):
        assert not re.search(r"\b(nan|None|inf|t-tests)\b", text)


def test_a_route_is_its_path_whatever_the_instruction(db):
    records = [make.task_record(n, make.route(0, 0), instruction=f"Walk {n}.", gold_spans=[]) for n in range(3)]
    study = make.make_study(records)
    for number in range(3):
        make.complete(make.join(study), succeed=number > 0)
    (condition,) = analyze(study).conditions
    assert (condition.n, condition.routes, condition.estimates["success"].low) == (3, 1, None)


def test_a_real_difference_within_subjects_is_found(db):
    study = make.make_study(conditions=BOTH, design="within", routes_per_participant=4)
    for _ in range(6):
        person = make.join(study)
        while trial := make.current_trial(person):
            make.play(person, succeed=trial.stimulus.condition.name == "oracle")
    analysis = analyze(study)
    first = analysis.contrasts[0]
    assert (first.measure, first.condition, first.baseline) == ("success", "oracle", "plain")
    assert (first.difference, first.significant) == (1, True)
    assert "Latin square" in methods_paragraph(analysis)


def test_the_methods_say_how_many_failed_checks_end_the_study(db):
    study = make.make_study(check_tasks=make.make_tasks(make.CHECK), checks_per_participant=2, end_on_failed_check=True)
    make.complete(make.join(study))
    assert "2 check tasks among the routes were not analysed, and failing 2 ended" in methods_paragraph(analyze(study))


def test_highlights_are_counted_as_the_export_judges_them(db):
    study = make.make_study(conditions=[make.SUGGESTIONS], routes_per_participant=5)
    person = make.join(study)
    stimuli = [trial.stimulus for trial in person.trials.all()]
    stimuli[1].gold, stimuli[3].highlights, stimuli[4].gold = [], [], None
    for stimulus in stimuli:
        stimulus.save()
    for choice, succeed in [(0, True), (0, False), ("original", True), (None, False), (1, True)]:
        if choice is not None:
            make.send(person, {"kind": "open", "highlight": 0}, {"kind": "choose", "highlight": 0, "choice": choice})
        make.play(person, succeed)
    use = analyze(study).conditions[0].findings["highlights"]
    shares = use.hallucinated, use.opened, use.corrected, use.corrected_rightly, use.chosen_rightly
    assert [(share.count, share.of) for share in shares] == [(2, 3), (4, 4), (3, 4), (1, 2), (1, 3)]
    assert [row["choice_correct"] for row in detail_rows(CORRECTIONS, staged(Selection(study)))] == [
        True,
        False,
        False,
        None,
    ]
    expected = {"right": (2, 1), "wrong": (1, 0), "silent": (1, 0), "unlabelled": (1, 1)}
    assert {verdict: (e.n, e.mean) for verdict, e in use.success.items()} == expected


def test_hears_trials_give_the_known_table_and_no_significant_gain(real_data, tmp_path):
    run("import_scenes", real_data / "connectivity", home=tmp_path)
    run("import_results", real_data / "hear/human_study.json", "--study", "hear", home=tmp_path)
    data = json.loads(run("analyze", "hear", "--json", "--report", tmp_path / "r.html", home=tmp_path).stdout)
    known = {
        "No communication": (0.6778, 6.720, 0.3490),
        "HEAR (no suggestion)": (0.7556, 4.716, 0.3123),
        "HEAR": (0.7778, 4.600, 0.3492),
    }
    for name, expected in known.items():
        found = [data["conditions"][name][key]["mean"] for key in ("success", "nav_error", "ndtw")]
        assert found == pytest.approx(expected, rel=2e-4)
    gain = data["contrasts"][1]
    assert (gain["condition"], gain["baseline"]) == ("No communication", "HEAR")
    assert (gain["difference"], gain["se"]) == pytest.approx((-0.1, 0.1), abs=0.005)
    assert not any(contrast["significant"] for contrast in data["contrasts"])
    assert data["conditions"]["HEAR"]["highlights"]["opened"]["rate"] is None
    report = (tmp_path / "r.html").read_text()
    assert not re.search("seeded|unlimited", report)
    assert "In 1 trial the walk did not give the published scores" in report
    assert re.fullmatch(r"[\w ()]+, \d+_\d: its path gives .+", *data["rescored"]), "the note names no worker"
    first = [90 * data["conditions"][name]["first_check_success"]["mean"] for name in ("HEAR", "No communication")]
    assert first == pytest.approx([34, 37])
    data = json.loads(run("analyze", "hear", "--json", "--baseline", "No communication", home=tmp_path).stdout)
    assert {contrast["baseline"] for contrast in data["contrasts"]} == {"No communication"}
