"""Finding, reading and checking .po files."""

import io
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.messages import Catalog
from babel.messages.pofile import PoFileError, read_po
from django.conf import settings

from navcore.errors import InputError, naming
from navcore.formats.text import read_text

ENGLISH = "en"
SHIPPED = settings.PACKAGE / "locale"
TEMPLATE = SHIPPED / "messages.pot"  # every message; tools/messages.py writes it
IN_BROWSER = "Said by the browser's code."  # the comment on such a message
CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
PLACEHOLDER = re.compile(r"%\(\w+\)s")


@dataclass
class Translations:
    texts: dict[str, str] = field(default_factory=dict)  # by the English message
    faults: list[str] = field(default_factory=list)  # why a file or an entry was passed over


def code_of(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def files_in(folder: Path) -> dict[str, Path]:
    found = {code_of(path.stem): path for path in sorted(folder.glob("*.[pP][oO]"))}
    return {code: path for code, path in found.items() if CODE.fullmatch(code)}


def files_of(code: str) -> list[Path]:
    """The later ones correct the earlier. A regional code such as es-mx builds on es, if their script is the same."""
    base = code.partition("-")[0]
    codes = dict.fromkeys([base, code] if _script(base) == _script(code) else [code])
    folders = [files_in(SHIPPED), files_in(settings.LAB_LOCALE)]
    return [files[each] for each in codes for files in folders if each in files]


def is_model_made(code: str) -> bool:
    """True until the lab has a file of its own for the language."""
    files = files_of(code)
    return bool(files) and all(path.parent == SHIPPED for path in files)


def language_names() -> dict[str, str]:
    codes = dict.fromkeys([ENGLISH, *files_in(SHIPPED), *files_in(settings.LAB_LOCALE)])
    return {code: name_of(code) + (" (model-made)" if is_model_made(code) else "") for code in codes}


def name_of(code: str) -> str:
    locale = _locale(code)
    return (locale and locale.get_display_name(ENGLISH)) or code


@cache
def template() -> Catalog:
    return read_catalogue(TEMPLATE)


def read_catalogue(path: Path) -> Catalog:
    with naming(path):
        try:
            return read_po(io.StringIO(read_text(path), newline=None), abort_invalid=True)
        except PoFileError as error:
            raise InputError(f"line {error.lineno + 1} is not valid in a .po file") from None
        except (ValueError, LookupError) as error:
            raise InputError(f"its header cannot be read ({error})") from None


def translations_of(code: str) -> Translations:
    found = Translations()
    for path in files_of(code):
        try:
            catalogue = read_catalogue(path)
        except InputError as error:
            found.faults.append(str(error))
            continue
        for entry in catalogue:
            message, text = str(entry.id), str(entry.string).strip()
            if not message or message not in template() or not text or entry.fuzzy:
                continue
            if fault := _fault(message, text):
                found.faults.append(f"{path}: line {entry.lineno}: the translation {fault}")
            else:
                found.texts[message] = text
    return found


def language_problems(code: str) -> list[str]:
    """Why a study cannot be launched in this language."""
    if not files_of(code) and code.partition("-")[0] != ENGLISH:
        return [f"there is no translation into {name_of(code)}; start one with `navstudy translate {code}`"]
    return translations_of(code).faults


def _fault(message: str, text: str) -> str | None:
    wanted = sorted(set(PLACEHOLDER.findall(message)))
    if sorted(set(PLACEHOLDER.findall(text))) != wanted or "%" in PLACEHOLDER.sub("", text):
        return f"must keep {' and '.join(wanted)}, and have no other %" if wanted else "cannot have a %"
    # Django puts a template's translations into the page as they are.
    return 'cannot have <, > or "; for quotes, use “ and ”' if re.search('[<>"]', text) else None


def _locale(code: str) -> Locale | None:
    try:
        return Locale.parse(code, sep="-")
    except UnknownLocaleError, ValueError:
        return None


def _script(code: str) -> str | None:
    locale, likely = _locale(code), get_global("likely_subtags").get(code.partition("-")[0])
    return (locale and locale.script) or (likely and likely.split("_")[1])
