import re

import pytest
from django.conf import settings

from navcore.errors import InputError
from navstudy.services.languages import catalogues
from navstudy.services.languages.catalogues import language_problems, translations_of
from navstudy.services.languages.editing import write_lab_file
from navstudy.web.participant.state import current_state
from tests.support.commands import run
from tests.support.factories import join, make_study
from tools.messages import extracted

SHIPPED = ["ar", "es", "hi", "te", "zh"]

FRENCH = """
msgid "I do not agree"
msgstr "Je refuse, c'est tout"

msgid "Route %(number)s of %(routes)s"
msgstr "Itinéraire %(number)s sur %(routes)s"

msgid "The instruction was easy to follow."
msgstr "L'instruction était facile à suivre."

msgid "The form could not be accepted"
msgstr "Formulaire refusé"
"""


@pytest.fixture
def lab_file():
    """A process reads a language once, so each test that shows pages uses a code of its own."""
    settings.LAB_LOCALE.mkdir(exist_ok=True)

    def write(name, text, encoding="utf-8"):
        (settings.LAB_LOCALE / name).write_bytes(text.encode(encoding))
        return settings.LAB_LOCALE / name

    yield write
    for path in settings.LAB_LOCALE.iterdir():
        path.unlink()


def test_a_lab_adds_a_language_with_one_file_and_what_it_lacks_stays_english(client_for, lab_file):
    lab_file("fr.po", FRENCH)
    study = make_study(language="FR_ca")
    page = client_for().get(f"/s/{study.slug}/").text
    assert '<html lang="fr-ca">' in page
    assert all(text in page for text in ("Je refuse, c'est tout", "Itinéraire %(number)s sur", "I agree, start"))
    assert "Formulaire refusé" in client_for(enforce_csrf_checks=True).post(f"/s/{study.slug}/").text
    assert current_state(join(study).id)["questions"][0]["html"] == "L'instruction était facile à suivre."
    assert "I do not agree" in client_for().get(f"/s/{make_study().slug}/").text


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [("de.po", FRENCH, "utf-8-sig"), ("DE.PO", FRENCH.replace("\n", "\r\n"), "utf-8"), ("de.po", FRENCH, "utf-16")],
)
def test_a_file_reads_the_same_as_any_editor_saves_it(lab_file, name, text, encoding):
    lab_file(name, text, encoding)
    found = translations_of("de")
    assert (len(found.texts), found.faults) == (4, [])
    assert found.texts["The form could not be accepted"] == "Formulaire refusé"


@pytest.mark.parametrize(
    ("wrong", "right", "cause"),
    [
        ("sur %(total)s", "sur %(routes)s", r"line 5: the translation must keep %\(number\)s and %\(routes\)s"),
        ("<b>refuse</b>", "refuse", "line 2: the translation cannot have <"),
        ("100% refusé", "refusé", "cannot have a %"),
        ('mgsstr "Je', 'msgstr "Je', "line 3 is not valid"),
    ],
)
def test_a_faulty_translation_is_named_and_never_shown(lab_file, wrong, right, cause):
    lab_file("it.po", FRENCH.replace(right, wrong, 1))
    (problem,) = language_problems("it")
    assert re.search(f"it.po: .*{cause}", problem)
    assert not any(wrong in text for text in translations_of("it").texts.values())


def test_the_command_writes_a_file_to_fill_in_keeps_edits_and_a_backup_holds_it(tmp_path):
    home, restored, path = tmp_path / "home", tmp_path / "restored", tmp_path / "home/locale/pt-br.po"
    path.parent.mkdir(parents=True)
    path.write_text(FRENCH)
    done = run("translate", "pt_BR", home=home)
    assert done.stdout.strip() == str(path)
    assert f"4 of {len(catalogues.template())} messages" in done.stderr
    assert len(catalogues.read_catalogue(path)) == len(catalogues.template())
    run("backup", tmp_path / "backup.tar", home=home)
    run("restore", tmp_path / "backup.tar", home=restored)
    assert (restored / "locale/pt-br.po").read_text() == path.read_text()
    with pytest.raises(InputError, match="not a language code"):
        write_lab_file("../x")


@pytest.mark.parametrize("code", SHIPPED)
def test_no_message_is_missing_in_a_shipped_language(code):
    """After changing a message, run `python -m tools.messages` and fill in what it leaves empty."""
    wanted = {entry.id: entry.auto_comments for entry in extracted() if entry.id}
    assert {entry.id: entry.auto_comments for entry in catalogues.template() if entry.id} == wanted
    found = translations_of(code)
    assert (found.faults, wanted.keys() - found.texts.keys()) == ([], set())


def test_no_participants_template_has_words_outside_gettext():
    for path in (settings.ASSETS / "templates/participant").rglob("*.html"):
        source = re.sub(
            r"{% blocktranslate.*?endblocktranslate %}|{% block \w*class %}.*?{% end", "{%", path.read_text()
        )
        source = re.sub(r"{%[^<]*?%}|{{.*?}}|{#.*?#}|<kbd>.*?</kbd>|<span[^>]* lang=\"en\">.*?</span>", "", source)
        spoken = re.findall(r'(?:aria-label|placeholder|title|alt)="([^"]*)"', source)
        assert not re.findall("[A-Za-z]{2,}", " ".join([re.sub("<[^>]*>|{%", "", source), *spoken])), path


def test_shipped_texts_are_translated_but_never_a_researchers_own(client_for):
    own = {"id": "own", "text": "Stop here", "labels": ["Bad", "Neutral", "Good"]}
    study = make_study(language="es", questions=[own, {"id": "usual", "text": "The task was mentally demanding."}])
    page = client_for().get(f"/s/{study.slug}/").text
    assert all(text in page for text in ("La participación es voluntaria", "traducidos por un modelo"))
    kept, translated = current_state(join(study).id)["questions"]
    assert (kept["html"], kept["labels"]) == (own["text"], own["labels"])
    assert (translated["html"], translated["labels"][3]) == ("La tarea fue mentalmente exigente.", "De acuerdo")


def test_a_labs_entry_corrects_the_shipped_one_and_a_language_without_a_file_cannot_launch(db, lab_file):
    lab_file("es.po", 'msgid "Stop here"\nmsgstr "Alto"\n\n#, fuzzy\nmsgid "Stay"\nmsgstr "?"\n')
    texts = translations_of("es-mx").texts
    assert (texts["Stop here"], texts["Stay"], catalogues.is_model_made("es")) == ("Alto", "Quedarme", False)
    assert language_problems("zh-cn") == language_problems("en-gb") == []
    for code in ("zh-tw", "sw"):
        with pytest.raises(InputError, match=f"navstudy translate {code}"):
            make_study(language=code)
