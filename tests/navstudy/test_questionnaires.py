import csv
import io
import json
import random
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navstudy.kinds.questionnaires.answers import asked, screens_out, simulated_answers, total
from navstudy.kinds.questions import check_answers
from navstudy.models import Job, Participant, Response
from navstudy.models.questions import QuestionnaireQuestion
from navstudy.services.export import Selection
from navstudy.services.studies import dry_run
from navstudy.services.studies.study_file import parse_config, study_file_text
from navstudy.services.trials import exclusions
from navstudy.services.trials.questionnaires import answers_of
from navstudy.web.participant.state import current_state
from tests.support.exports import exported
from tests.support.factories import join, make_draft, make_researcher, make_study, play, send
from tests.support.questionnaires import AFTER, BEFORE, FIRST_ANSWERS, LAST_ANSWERS

USUAL = {"slug": "s", "title": "t", "tasks": "t", "conditions": [{"name": "plain"}]}


@pytest.fixture
def study(db):
    return make_study(before=BEFORE, after=AFTER, quota=2)


@pytest.fixture
def answer(client_for):
    def post(person, part, answers):
        client = client_for(enforce_csrf_checks=True)
        reply = client.post(f"/p/{person.token}/answers/{part}/", json.dumps(answers), "application/json")
        person.refresh_from_db()
        return reply.status_code

    return post


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[f"{name}.csv"], newline="")))


def test_routes_wait_for_the_first_questionnaire_and_the_code_for_the_last(study, answer, client_for):
    person = join(study)

    def page():
        return client_for().get(f"/p/{person.token}/").text

    assert "A few questions first" in page()
    assert not any(secret in page() for secret in ("screen_out", "reverse", '"min": 18'))
    assert current_state(person.id) == {"type": "over"}
    assert answer(person, "after", LAST_ANSWERS) == 400
    assert answer(person, "before", FIRST_ANSWERS) == answer(person, "before", FIRST_ANSWERS | {"age": 5}) == 204
    assert current_state(person.id)["type"] == "trial"
    assert answer(person, "after", LAST_ANSWERS) == 400
    play(person)
    assert person.status == "active"
    assert "A few last questions" in page()
    assert study.config.codes.completed not in page()
    assert answer(person, "after", LAST_ANSWERS) == 204
    assert study.config.codes.completed in page()
    assert answers_of(study.config, study.participants.all()) == {
        person.id: {
            "age": 34,
            "sight": "Yes",
            "aids": ["Maps", "Signs"],
            "sense": 11,  # 4, 2 reversed on five points, and 3
            "remarks": LAST_ANSWERS["remarks"],
        }
    }


def test_walking_past_the_screening_questions_earns_no_code(study, answer):
    person = join(study)
    play(person)
    assert person.status == "active"
    answer(person, "before", FIRST_ANSWERS | {"age": 17})
    assert person.status == "screened_out"


@pytest.mark.parametrize(("change", "out"), [({"age": 17}, True), ({"age": 18}, False), ({"sight": 2}, True)])
def test_an_answer_screens_out_for_good_and_frees_the_place(study, answer, client_for, change, out):
    person = join(study)
    answer(person, "before", FIRST_ANSWERS | change)
    answer(person, "before", FIRST_ANSWERS)
    assert (person.status, person.holds_slot) == (("screened_out", False) if out else ("active", True))
    page = client_for().get(f"/p/{person.token}/").text
    assert (study.config.codes.screened_out in page, "practice" in page.partition("<main")[2] and out) == (out, False)


def test_an_answer_that_fits_no_question_is_refused_whole(study, answer):
    person = join(study)
    wrong = [{"age": value} for value in ("34", 34.5, True, None, 121, [34], 1e308, float("nan"))]
    wrong += [{"sight": value} for value in (0, 3, 1.0, "Yes", [1])]
    wrong += [{"aids": value} for value in ([], [1, 1], [4], 1, [[1]], {"1": 1})] + [{"other": 1}]
    for answers in [*(FIRST_ANSWERS | change for change in wrong), {"age": 34}, [], "text"]:
        assert answer(person, "before", answers) == 400, answers
    answer(person, "before", FIRST_ANSWERS)
    play(person)
    for text in (" ", "a\0b", "x" * 2001, "\ud83d", 3):
        assert answer(person, "after", LAST_ANSWERS | {"remarks": text}) == 400
    assert person.responses.count() == 1


def test_answers_are_exported_as_text_described_in_the_codebook_and_erased_with_the_person(answer):
    questions = [{"id": "easy", "text": "Easy?", "required": False}, {"id": "why", "text": "Why?", "type": "text"}]
    study = make_study(before=BEFORE, after=AFTER, questions=questions)
    person, child = join(study), join(study)
    answer(child, "before", {"age": 12, "sight": 1})
    answer(person, "before", FIRST_ANSWERS)
    assert send(person, {"kind": "stop"}, {"kind": "rate", "answers": {"easy": 2}})["type"] == "refused"
    assert send(person, {"kind": "rate", "answers": {"why": "@stairs,\nमुश्किल"}})["type"] == "saved"
    answer(person, "after", LAST_ANSWERS)
    files = exported(study)

    whole, screened = table(files, "questionnaires")
    assert whole == {
        "participant": person.pseudonym,
        **{"age": "34", "sight": "Yes", "aids": "Maps; Signs", "aids_1": "1", "aids_2": "0", "aids_3": "1"},
        **{"sense": "11", "sense_1": "4", "sense_2": "2", "sense_3": "3", "remarks": "'" + LAST_ANSWERS["remarks"]},
    }
    assert {name for name, cell in screened.items() if cell} == {"participant", "age", "sight"}
    (trial,) = table(files, "trials")
    assert (trial["rating_easy"], trial["text_why"]) == ("", "'@stairs,\nमुश्किल")
    codebook = files["codebook.md"]
    assert all(f"| `{name}` |" in codebook for name in [*whole, "text_why"])
    assert "the total reverses it" in next(line for line in codebook.splitlines() if "`sense_2`" in line)

    exclusions.erase(person, make_researcher())
    assert [response.participant for response in Response.objects.filter(participant__study=study)] == [child]


def test_a_dry_run_answers_everything_and_finishes_apart_from_people(db):
    questions = [{"id": "why", "text": "Why?", "type": "text"}]
    study = make_draft(before=[{"use": "Demographics"}, *BEFORE[1:]], after=AFTER, questions=questions)
    dry_run.start_dry_run(study, 4)
    job = study.jobs.get(kind=Job.Kind.DRY_RUN)
    study.jobs.update(status=Job.Status.RUNNING)
    dry_run.dry_run(job, dry_run.stop_anywhere)
    study.jobs.update(status=Job.Status.DONE)
    assert set(study.participants.values_list("status", flat=True)) == {Participant.Status.COMPLETED}
    simulated = answers_of(study.config, Selection(study, simulated=True).participants())
    assert [list(answers) for answers in simulated.values()] == [
        ["age", "gender", "fluency", "gaming", "sight", "aids", "sense", "remarks"]
    ] * 4
    assert not answers_of(study.config, Selection(study).participants())


@given(st.data(), st.integers(2, 11), st.integers(2, 12))
def test_totals_mirror_reversed_items_and_simulated_answers_pass_any_reachable_limit(data, points, count):
    reverse = data.draw(st.sets(st.integers(1, count)))
    low = data.draw(st.integers(count, count * points))
    labels, items = [f"label {n}" for n in range(points)], ["An item"] * count
    block = QuestionnaireQuestion(
        **{"id": "b", "text": "B", "type": "block", "labels": labels, "items": items, "reverse": sorted(reverse)},
        screen_out_below=low,
        screen_out_above=data.draw(st.integers(low, count * points)),
    )
    best = {f"b_{n}": 1 if n in reverse else points for n in range(1, count + 1)}
    assert total(block, best) == count * points
    assert total(block.model_copy(update={"total": "mean"}), {n: points + 1 - a for n, a in best.items()}) == 1
    assert total(block, dict(list(best.items())[1:])) is None
    answers = simulated_answers([block], random.Random(low))
    check_answers(list(asked([block])), answers)
    assert not screens_out(block, answers)


def test_a_study_file_gives_back_the_same_questionnaires():
    config = parse_config(USUAL | {"before": [{"use": "demographics"}, *BEFORE[1:]], "after": AFTER})
    assert parse_config(tomllib.loads(study_file_text(config))) == config


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"before": [BEFORE[1] | {"screen_out": ["Nope"]}]}, "before #1: screens out “Nope”"),
        ({"before": [BEFORE[1] | {"screen_out": ["Yes", "No"]}]}, "screen out everyone"),
        ({"before": [BEFORE[0] | {"required": False}]}, "cannot be optional"),
        ({"before": [BEFORE[0] | {"labels": ["a", "b"]}]}, "type number has no labels"),
        ({"before": [{"id": "a", "text": "A", "type": "single"}]}, "needs at least two answers"),
        ({"before": [{"use": "iq"}]}, "names one of: demographics"),
        ({"after": BEFORE}, "only a question before the routes"),
        ({"after": [AFTER[0] | {"reverse": [4]}]}, "no item 4"),
        ({"before": [{"id": "sense_1", "text": "A"}], "after": AFTER}, "are named sense_1"),
        ({"questions": [{"id": "a", "text": "A", "type": "number"}]}, "'scale' or 'text'"),
    ],
)
def test_a_faulty_questionnaire_is_refused_with_its_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        parse_config(USUAL | values)
