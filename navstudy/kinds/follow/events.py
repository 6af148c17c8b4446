from typing import Literal

from navstudy.kinds.events import Entry, Look, Move, Place, Show, Visibility
from navstudy.kinds.questions import RouteAnswer

Choice = Place | Literal["original", "none"]  # a number is a suggestion's place in the list


class OnHighlight(Entry):
    kind: Literal["open", "undo", "reason"]
    highlight: Place


class Choose(Entry):
    kind: Literal["choose"]
    highlight: Place
    choice: Choice


class Plain(Entry):
    kind: Literal["check", "stop"]


class Rate(Entry):
    kind: Literal["rate"]
    answers: dict[str, RouteAnswer]


Events = Show | Move | Look | OnHighlight | Choose | Visibility | Plain | Rate
