"""The analysis plan, and the closer looks that an analysis takes."""

import json
import re
import subprocess
import tomllib
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navstudy.analysis import analyze
from navstudy.analysis.answer import answer
from navstudy.analysis.groupings import grouped
from navstudy.analysis.methods import methods_paragraph
from navstudy.analysis.text import as_text
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import parse_config, study_file_text
from navstudy.services.trials import exclusions
from tests.support import factories as make
from tests.support.commands import run
from tests.support.servers import program

pytestmark = pytest.mark.usefixtures("db")

HOSTILE = r"[50% & $x_1$] <i>\input{a}"
CONDITIONS = [make.SUGGESTIONS, make.PLAIN, make.PLAIN | {"name": HOSTILE, "goal_check": False}]
PLAN = {"baseline": "plain", "smallest_effect": 0.8, "participants": 9, "exclude": ["unfinished"]}
TAGGED = [task | {"tags": {"side": "west" if number < 3 else "east"}} for number, task in enumerate(make.ROUTES)]


@pytest.fixture(scope="module")
def study(db):
    """Everyone succeeds with the oracle, and in the other conditions on the western routes."""
    owner = make.make_researcher()
    study = make.make_study(TAGGED, owner, conditions=CONDITIONS, design="within", routes_per_participant=6, plan=PLAN)
    for number in range(13):
        person = make.join(study)
        while trial := make.current_trial(person):
            stimulus = trial.stimulus
            make.play(person, stimulus.condition.name == "oracle" or stimulus.task.tags["side"] == "west")
            if number == 12:
                break
    make.join(study)
    exclusions.exclude(make.complete(make.join(study), succeed=False), "A bot", owner)
    lifecycle.change_quota(study, 18, owner)
    return Study.objects.get(id=study.id)


def test_the_analysis_leads_with_the_planned_test_whatever_else_is_asked(study):
    analysis = analyze(study, baseline="oracle", measure="ndtw")
    assert {(c.condition, c.baseline) for c in analysis.contrasts} == {("plain", "oracle"), (HOSTILE, "oracle")}
    assert not any(map(analysis.is_planned, analysis.contrasts))
    tests = analysis.planned.tests
    assert [(c.measure, c.condition, c.difference) for c in tests] == [
        ("success", "oracle", 0.5),
        ("success", HOSTILE, 0),
    ]
    assert [one.equivalent for one in analysis.planned.equivalence] == [False, True]
    assert answer(analysis).findings[1].verdict.endswith("was equivalent to that with “plain”: within 80 points.")
    planned = [c for c in analyze(study).to_json()["contrasts"] if c["planned"]]
    assert [c["p_adjusted"] for c in planned] == [c.p_adjusted for c in tests]
    assert "Exploratory contrasts: nDTW" in as_text(analysis)


def test_departures_and_the_flow_account_for_everyone(study):
    analysis = analyze(study)
    assert [re.sub(r" on 20.*", "", line) for line in analysis.planned.departures] == [
        "A researcher excluded 1 participant whom the plan's rules did not.",
        "The plan was for 9 participants, and 12 completed.",
        "The quota was changed to 18",
    ]
    assert "12 completed" in methods_paragraph(analysis)
    flow = analysis.flow
    assert (flow.consented, flow.no_results, flow.analysed) == (15, {"Had finished no route": 1}, 12)
    assert flow.excluded == {"By the plan: Did not complete the study": 1, "Excluded by a researcher": 1}
    assert analysis.counts.trials == Selection(study).counted().count() == 72
    kept, everyone = analysis.exclusions
    assert (kept.participants, everyone.participants) == (12, 14)
    assert everyone.contrasts[0].difference < kept.contrasts[0].difference


def test_a_split_tests_the_interaction(study):
    split = analyze(study, split="side").split
    assert {part.name: part.contrasts[0].difference for part in split.parts} == {"west": 0, "east": 1}
    oracle, same = split.interactions
    assert (abs(oracle.gaps[0].difference), same.gaps[0].difference, same.p) == (1, 0, 1)
    with pytest.raises(InputError, match="there are: task:side"):
        analyze(study, split="colour")


def test_routes_and_places_in_the_order_add_up_to_the_whole(study):
    analysis = analyze(study)
    assert [route.means for route in analysis.routes] == [[1, 0, 0]] * 3 + [[1, 1, 1]] * 3
    assert [place.n for place in analysis.order.positions] == [12] * 6
    earlier, later = np.reshape([place.mean for place in analysis.order.positions], (2, 3)).mean(axis=1)
    assert analysis.order.change.difference == pytest.approx(later - earlier)
    walked = [trial.path_length for trial in Selection(study).counted().filter(stimulus__condition__name="plain")]
    assert analysis.conditions[1].estimates["path_length"].median == np.median(walked)


def test_the_tables_and_figures_compile(study, tmp_path):
    printed = run("analyze", study.slug, "--json", "--latex", tmp_path / "t.tex", "--figures", tmp_path).stdout
    assert json.loads(printed)["plan"]["measure"] == "success"
    figures = [path.stem for path in tmp_path.glob("*.svg") if ElementTree.parse(path)]
    assert sorted(figures) == ["contrasts", "flow", "means", "routes"]
    body = "\n\n".join(rf"\input{{{name}}}" for name in ["t", *figures])
    preamble = r"\documentclass{article}\usepackage{booktabs,tikz}"
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert compiled.returncode == 0, compiled.stdout[-1500:]
    assert r"oracle $-$ plain & +50.0" in (tmp_path / "t.tex").read_text()


@pytest.mark.parametrize(
    ("actions", "expected"),
    [("check walk", (1, 0)), ("walk check check", (1, 1)), ("walk", (1, 1)), ("check", (0, 0))],
)
def test_success_at_the_first_check_is_where_they_stood_at_it(actions, expected):
    study = make.make_study()
    person = make.join(study)
    moves = [action for action in make.walk_actions(make.current_trial(person)) if action["kind"] == "move"]
    events = [event for word in actions.split() for event in (moves if word == "walk" else [{"kind": word}])]
    make.send(person, *events, {"kind": "stop"})
    estimates = analyze(study).conditions[0].estimates
    assert (estimates["success"].mean, estimates["first_check_success"].mean) == expected


def test_a_plan_is_written_on_its_page_survives_a_study_file_and_is_frozen_at_launch(client_for):
    draft = make.make_draft(owner=make.make_researcher(), conditions=CONDITIONS)
    client, url = client_for(draft.owner), f"/studies/{draft.slug}/"
    typed = {"measure": "success", "baseline": "plain", "contrasts": ["plain − oracle"], "exclude": ["too_fast"]}
    assert "more than Success can vary" in client.post(f"{url}plan/", typed | {"smallest_effect": 120}).text
    client.post(f"{url}plan/", typed | {"smallest_effect": 7})
    assert 'value="7"' in client.get(f"{url}plan/").text
    config = lifecycle.launch(draft).config
    assert (config.plan.smallest_effect, config.plan.contrasts) == (0.07, [("plain", "oracle")])
    assert parse_config(tomllib.loads(study_file_text(config))) == config

    text = client.get(f"{url}preregistration.md").text
    assert all(words in text for words in ("frozen at launch", "“plain” against “oracle”", "7 points", "Under 0.7 s"))
    assert config.codes.completed not in text
    assert "plan is frozen" in client.post(f"{url}plan/", typed, follow=True).text
    lifecycle.change_quota(draft, 6, draft.owner)
    assert client.get(f"{url}preregistration.md").text == text


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"measure": "joy"}, "this study has success"),
        ({"baseline": "none"}, "no condition has that name"),
        ({"contrasts": [["plain", "plain"]]}, "with itself"),
        ({"smallest_effect": 5}, "5 points are 0.05"),
        ({"exclude": ["rude"]}, "the rules are unfinished"),
    ],
)
def test_a_plan_that_does_not_fit_the_design_stops_the_launch(plan, cause):
    with pytest.raises(InputError, match=cause):
        make.make_study(conditions=CONDITIONS, plan=plan)


def test_arrivals_are_counted_once_for_each_browser(client_for):
    study, first = make.make_study(), client_for()
    for client in (first, first, client_for(), client_for()):
        client.get(f"/s/{study.slug}/")
    first.post(f"/s/{study.slug}/")
    flow = analyze(Study.objects.get(id=study.id)).flow
    assert (flow.arrived, flow.consented) == (3, 1)


@given(st.lists(st.none() | st.sampled_from("abcdefghAB"), max_size=40) | st.lists(st.none() | st.integers(0, 9)))
def test_equal_values_share_a_group_and_only_missing_ones_have_none(values):
    groups, names = grouped(values)
    assert len(names) <= 6
    assert [group == -1 for group in groups] == [value is None for value in values]
    assert all(group < len(names) for group in groups)
    assert len({(str(value).lower(), group) for value, group in zip(values, groups, strict=True)}) == len(
        {str(value).lower() for value in values}
    )
