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
