import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from speaker.pex.files import Labelled, read_cases, read_labelled
from speaker.pex.masking import MASK, mask
from speaker.pex.question import Case, Question
from speaker.pex.run.splits import split

QUESTION = Question.parse("Is it real?", "Truthful, deceptive")
sentences = st.text('ab é旅,;"\n', min_size=1).map(lambda text: f"x{text}y")


@given(st.lists(st.builds(Case, sentences, sentences, st.sampled_from([None, *QUESTION.labels])), min_size=1))
def test_csv_and_json_lines_give_back_what_was_written(tmp_path, cases):
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["Text", "Explanation", "Prediction"], *(vars(case).values() for case in cases)])
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps(vars(case)) for case in cases))
    assert read_cases(tmp_path / "a.csv", QUESTION) == read_cases(tmp_path / "a.jsonl", QUESTION) == cases


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "review,explanation\na,b", "a.csv: has no column named text"),
        ("a.csv", "text,explanation\na,b\nc, ", "a.csv: line 3: the explanation is empty"),
        ("a.csv", "text,explanation,prediction\na,b,unsure", "line 2: prediction: 'unsure' is a third label"),
        ("a.csv", "text,explanation\n", "has no records"),
        ("a.jsonl", '{"text": "a", "reason": "b"}', "record 1: has no field named explanation"),
        ("a.jsonl", '{"text": ["a"], "explanation": "b"}', "record 1: text should be text"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_cases(tmp_path / name, QUESTION)


@pytest.mark.parametrize("labels", ["yes", "yes,no,maybe", "yes,Yes", "yes,"])
def test_anything_but_two_different_labels_is_refused(labels):
    with pytest.raises(InputError, match="exactly two different labels"):
        Question.parse("Is it?", labels)


def test_labelled_texts_are_read_from_named_columns_and_labels_may_be_numbers(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"Review Text": "a", "spam": 0, "hotel": "Omni"}')
    read = read_labelled(tmp_path / "a.jsonl", Question.parse("Spam?", "0,1"), "Review Text", "spam", "hotel")
    assert read == [Labelled("a", "0", "omni")]


@given(st.integers(3, 30), st.integers(0, 1000))
def test_no_group_or_text_is_on_two_sides_of_a_split(groups, seed):
    examples = [Labelled(f"{group} {label}", label, str(group)) for group in range(groups) for label in "ab"]
    parts = split(examples + examples[:2], seed).values()
    assert all(parts) and sum(map(len, parts)) == len(examples)
    assert sum(len({example.group for example in part}) for part in parts) == groups


def test_masking_hides_every_form_of_a_label_and_nothing_else():
    masked = mask("Untruthful, a DECEPTION; truthfully no note is fake.", ["truthful", "deceptive", "no", ""])
    assert masked == f"{MASK}, a {MASK}; {MASK} {MASK} note is fake."
