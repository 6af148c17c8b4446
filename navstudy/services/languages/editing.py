"""Writing a .po file for someone to fill in or correct."""

import io
from collections.abc import Mapping
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import write_po
from django.conf import settings

from navcore.errors import InputError
from navstudy.services.languages.catalogues import CODE, files_in, name_of, read_catalogue, template, translations_of

HEADER = 'msgid ""\nmsgstr ""\n"Language: {code}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def catalogue_text(catalogue: Catalog, code: str, comment: str) -> str:
    """Babel's own header holds the time of writing, and a plural rule that no message needs."""
    entries = io.BytesIO()
    write_po(entries, catalogue, width=0, no_location=True, omit_header=True)
    return f"# {comment}\n{HEADER.format(code=code)}{entries.getvalue().decode().rstrip()}\n"


def filled_template(texts: Mapping[str, str]) -> Catalog:
    catalogue = Catalog()
    for entry in template():
        if entry.id:
            catalogue.add(entry.id, texts.get(str(entry.id), ""), auto_comments=entry.auto_comments)
    return catalogue


def write_lab_file(code: str) -> Path:
    """Start the lab's file for a language from the shipped one, or add the messages that it lacks. What the lab wrote
    stays, faults and all."""
    if not CODE.fullmatch(code):
        raise InputError(f"{code} is not a language code such as fr or pt-br")
    path = files_in(settings.LAB_LOCALE).get(code, settings.LAB_LOCALE / f"{code}.po")
    whole = filled_template(translations_of(code).texts)
    own = read_catalogue(path) if path.exists() else Catalog()
    if lacking := [entry for entry in whole if entry.id and entry.id not in own]:
        for entry in lacking:
            own[entry.id] = entry
        comment = f"{name_of(code)}. Write each translation after msgstr. Any that were filled in are model-made."
        try:
            path.parent.mkdir(exist_ok=True)
            path.with_suffix(".draft").write_text(catalogue_text(own, code, comment), encoding="utf-8")
            path.with_suffix(".draft").replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written ({error.strerror})") from None
    return path
