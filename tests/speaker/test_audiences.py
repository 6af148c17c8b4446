import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from speaker.api import AUDIENCES, Audience, rerank, speak
from speaker.audiences import GIBBERISH, find_audience

BRITISH = find_audience("british")


def test_an_audience_understands_its_own_words_and_not_the_usual_ones():
    assert BRITISH.hear("Pass the Settees and the cooker.") == "Pass the Couches and the stove."
    assert BRITISH.hear("Pass the couch in the living\nroom.") == f"Pass the {GIBBERISH} in the {GIBBERISH}."
    assert BRITISH.hear("Walk counterclockwise.") == "Walk counterclockwise."


def test_everyday_words_keep_their_meaning_for_readers_of_plain_english():
    assert find_audience("plain").hear("Go down the hall, descend.") == f"Go down the hall, {GIBBERISH}."


@pytest.mark.parametrize("name", AUDIENCES)
def test_whatever_is_said_in_an_audience_s_words_is_understood_by_it(name):
    audience = find_audience(name)
    for usual in (*audience.says, *audience.simpler):
        assert GIBBERISH in audience.hear(f"Now {usual} there.")
        assert GIBBERISH not in audience.hear(audience.say(f"Now {usual} there."))


def test_rewording_keeps_articles_right_and_leaves_a_noun_that_is_spelt_like_a_verb():
    assert BRITISH.say("An elevator is past a foyer.") == "A lift is past an entrance hall."
    assert find_audience("plain").say("Exit the foyer by the exit sign.") == "Leave the entrance hall by the exit sign."


@given(st.text())
def test_an_audience_with_no_profile_hears_every_text_unchanged(text):
    assert Audience().hear(text) == Audience().say(text) == text


def test_a_word_that_an_audience_lacks_changes_the_choice(fork, westward):
    tasks = westward("Go into the living room and stop by the piano.", "Go into the room and stop by the sofa.")
    lacking = [Audience(unknown=("sofa",)), Audience(unknown=("living room", "piano"))]
    assert [[r.chosen for r in rerank(tasks, fork, audience=one)] for one in lacking] == [[True, False], [False, True]]


def test_a_speaker_can_write_in_an_audience_s_words(fork, westward):
    usual, british = (
        " ".join(task.instruction for task in speak(westward(""), fork, speaker="grammar", audience=audience))
        for audience in (None, "british")
    )
    assert "living room" in usual
    assert "sitting room" in british and "living room" not in british


def test_an_audience_changes_what_is_written(fork, westward):
    usual, few, confused = (
        [task.instruction for task in speak(westward(""), fork, audience=audience)]
        for audience in (None, "few-landmarks", "left-right")
    )
    assert all("left" in text and "living room" in text for text in usual)
    assert all(GIBBERISH not in find_audience("few-landmarks").hear(text) and "left" in text for text in few)
    assert all("left" not in text and "towards the living room" in text for text in confused)


def test_a_profile_is_read_from_a_file_as_windows_saves_it(tmp_path):
    (path := tmp_path / "children.toml").write_bytes(
        b'\xef\xbb\xbfunknown = ["Foyer"]\r\n[says]\r\ntoilet = "potty"\r\n'
    )
    assert find_audience(path).hear("the foyer, the potty") == f"the {GIBBERISH}, the toilet"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, r"neither a built-in audience \(british, few-landmarks, left-right, plain\)"),
        ("unknown = [", "is not TOML"),
        ('unknown = "foyer"', "should be a list"),
        ('unkown = ["foyer"]', "has the key unkown"),
        ("", "lists no words"),
        ("[says]\ncouch = 3", "3 is not a word"),
        ('[says]\nunknown = ["foyer"]', "above"),
    ],
)
def test_a_faulty_profile_is_refused_with_its_cause(tmp_path, content, message):
    if content is not None:
        (tmp_path / "profile.toml").write_text(content)
    with pytest.raises(InputError, match=f"profile.toml: .*{message}"):
        find_audience(tmp_path / "profile.toml")
