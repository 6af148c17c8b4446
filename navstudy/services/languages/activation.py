"""Making a language the one in which Django's gettext answers."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from django.conf import settings
from django.utils import translation

from navstudy.models.shipped import TEXTS
from navstudy.services.languages.catalogues import IN_BROWSER, template, translations_of

log = logging.getLogger(__name__)


@contextmanager
def in_language(code: str) -> Iterator[None]:
    _compiled(code)
    with translation.override(code):
        yield


def browser_catalogue() -> dict[str, str]:
    """The active language's translations of what the browser's code says."""
    texts = _compiled(translation.get_language())
    return {message: text for message, text in texts.items() if IN_BROWSER in template()[message].auto_comments}


def as_read(*texts: str) -> list[str]:
    """Shipped texts in the active language. Texts that belong together are left alone if any is the researcher's."""
    return [translation.gettext(text) for text in texts] if TEXTS.issuperset(texts) else list(texts)


@cache
def _compiled(code: str) -> dict[str, str]:
    """Django reads only .mo files, and once in a process, so a process compiles a language when it first needs it."""
    found = translations_of(code)
    for fault in found.faults:
        log.error("Passed over: %s", fault)
    path = Path(settings.LOCALE_PATHS[0], translation.to_locale(code), "LC_MESSAGES", "django.mo")
    if not found.texts:
        path.unlink(missing_ok=True)
        return {}
    catalogue = Catalog(fuzzy=False)
    for message, text in found.texts.items():
        catalogue.add(message, text)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        write_mo(draft, catalogue)
    Path(draft.name).replace(path)
    return found.texts
