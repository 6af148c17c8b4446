"""Collects what participants' pages say into navstudy/locale/messages.pot, and brings the shipped .po files in line.

Run `python -m tools.messages` after changing such a message, then fill in the empty translations.
"""

import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import django
from babel.messages import Catalog
from babel.messages.extract import extract
from django.utils.translation import templatize

ROOT = Path(__file__).parents[1]
PYTHON_MARKS = dict.fromkeys(["gettext", "gettext_lazy", "gettext_noop", "shipped"])
BROWSER_CALL = re.compile(r"""(?<!function )\bgettext\(\s*("(?:[^"\\]|\\.)*"(?=\s*[,)]))?""")


def in_python(source: str) -> Iterator[str]:
    return (str(found[1]) for found in extract("python", io.BytesIO(source.encode()), PYTHON_MARKS))


def on_server() -> Iterator[str]:
    for path in sorted((ROOT / "templates").rglob("*.html")):
        # Django turns a template's messages into calls, and blots out the rest.
        for call in re.finditer(r"""gettext\(u('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)""", templatize(path.read_text())):
            yield from in_python(call[0])
    for path in sorted((ROOT / "navstudy").rglob("*.py")):
        if any(mark in path.read_text() for mark in PYTHON_MARKS):
            yield from in_python(path.read_text())


def in_browser() -> Iterator[str]:
    for path in sorted((ROOT / "static/src").rglob("*.ts")):
        for literal in BROWSER_CALL.findall(path.read_text()):
            if not literal:
                raise ValueError(f"{path}: gettext needs one string literal, in double quotes")
            yield json.loads(literal)


def extracted() -> Catalog:
    from navstudy.services.languages.catalogues import IN_BROWSER

    catalogue = Catalog()
    for message in on_server():
        catalogue.add(message)
    for message in in_browser():
        catalogue.add(message, auto_comments=[IN_BROWSER])
    return catalogue


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "navstudy.settings")
    django.setup()
    from navstudy.services.languages import catalogues, editing

    catalogues.TEMPLATE.write_text(editing.catalogue_text(extracted(), "en", "Every message of participants' pages."))
    for code, path in catalogues.files_in(catalogues.SHIPPED).items():
        updated = editing.filled_template({str(e.id): str(e.string) for e in catalogues.read_catalogue(path)})
        comment = f"{catalogues.name_of(code)}. Model-made, and not checked by a speaker of the language."
        path.write_text(editing.catalogue_text(updated, code, comment))
        print(f"{path.name}: {sum(not entry.string for entry in updated)} to translate")


if __name__ == "__main__":
    main()
