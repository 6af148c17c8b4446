from functools import lru_cache

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from navstudy.kinds import Kind, kind_of
from navstudy.models import Study, Trial
from navstudy.models.sections import spaced
from navstudy.services.trials.staging import stage_of

register = template.Library()

# Raw HTML is escaped and unsafe link schemes are dropped. Images are off because they would call other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    return mark_safe(_MARKDOWN.render(text))


@register.filter
@lru_cache(maxsize=1024)
def markdown_line(text: str) -> SafeString:
    return mark_safe(_MARKDOWN.renderInline(text))


@register.filter
def kind(study: Study) -> Kind:
    return kind_of(study.config)


@register.filter
def outcome(trial: Trial) -> str:
    if trial.answered:
        return stage_of(trial.stimulus_id).outcome(trial.progress)
    return "Unfinished" if trial.progress else "Not begun"


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.filter
def fixed(number: float | None, places: int = 2) -> str:
    return "–" if number is None else f"{number:,.{places}f}"


@register.filter
def money(cents: int) -> str:
    return f"{cents / 100:,.2f}"


register.filter(spaced)
