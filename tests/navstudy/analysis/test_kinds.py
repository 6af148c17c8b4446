"""The analysis, its package and the planner, with the other kinds of study and with questionnaires."""

import json
import subprocess

import pytest

from navstudy.analysis import analyze
from navstudy.analysis.outcomes import OUTCOMES
from navstudy.analysis.pilot import read_pilot
from navstudy.analysis.report import as_html
from navstudy.services.export import Selection, write_export
from navstudy.services.export.restore import restore_export
from navstudy.services.studies.dry_run import dry_run, start_dry_run
from navstudy.services.trials.questionnaires import respond
from tests.support import factories as make
from tests.support.kinds import GUIDED, kind_draft
from tests.support.questionnaires import BEFORE, FIRST_ANSWERS
from tests.support.servers import program

pytestmark = pytest.mark.usefixtures("db")


def restored_analysis_is_the_same(study, folder, simulated=False, **choices):
    write_export(Selection(study, simulated), folder)
    both = (study, restore_export(folder, make.unique("again")))
    ours, again = (json.dumps(analyze(one, simulated, **choices).to_json() | {"study": ""}) for one in both)
    return ours == again


@pytest.mark.parametrize("kind", GUIDED)
def test_every_kind_is_planned_reported_and_restored(kind, tmp_path):
    study = kind_draft(kind, routes_per_participant=3, plan={})
    start_dry_run(study, 6)
    dry_run(job := study.jobs.last(), follow=None)
    job.delete()
    assert "Planned test" in as_html(analyze(study, simulated=True))
    assert restored_analysis_is_the_same(study, tmp_path, simulated=True)
    if kind == "compare":
        test = analyze(study, simulated=True).planned.tests[0]
        command = [program("Rscript"), "analysis.R", test.measure]
        printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        line = next(line for line in printed.splitlines() if line.startswith(f"{test.condition} - {test.baseline}"))
        assert float(line.split(test.baseline)[-1].split()[0]) == pytest.approx(test.difference, abs=test.se)
        study.participants.update(kind="person")
        assert read_pilot(study, OUTCOMES["preference"]).participants == 6


def test_a_contrast_is_split_by_answers_of_every_sort(tmp_path):
    """Only the young gain from the oracle."""
    conditions = [make.PLAIN, make.SUGGESTIONS]
    study = make.make_study(before=BEFORE, conditions=conditions, design="within", routes_per_participant=4)
    for number in range(8):
        person, young = make.join(study), number < 4
        respond(person.id, "before", FIRST_ANSWERS | {"age": 20 + 5 * number, "aids": [1] if young else [2, 3]})
        while trial := make.current_trial(person):
            make.play(person, young and trial.stimulus.condition.name == "oracle")
    for split, groups in {"age": {"Up to 35": 1, "Over 35": 0}, "aids=Maps": {"Yes": 1, "No": 0}}.items():
        found = analyze(study, split=split).split
        assert {part.name: part.contrasts[0].difference for part in found.parts} == groups
        assert found.interactions[0].gaps[0].difference == -1
    assert restored_analysis_is_the_same(study, tmp_path, split="age")
