"""What participants' templates need in order to speak the study's language."""

from json import JSONEncoder

from django import template
from django.utils.html import json_script
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from navstudy.services.languages.activation import as_read, browser_catalogue
from navstudy.services.languages.catalogues import is_model_made

register = template.Library()


class _Unescaped(JSONEncoder):
    """Other scripts take half the bytes as UTF-8."""

    def encode(self, value: object) -> str:
        return JSONEncoder(ensure_ascii=False).encode(value)


@register.simple_tag
def catalogue() -> SafeString:
    """static/src/i18n.ts reads it."""
    return json_script(browser_catalogue(), "catalogue", _Unescaped)


@register.simple_tag
def translation_is_model_made() -> bool:
    return is_model_made(str(get_language()))


@register.filter
def translated(text: str) -> str:
    """For a text of the study's design, which is translated only if it is a shipped one."""
    return as_read(text)[0]
