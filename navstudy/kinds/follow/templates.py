"""The following studies that a researcher can start from."""

from navstudy.kinds.base import Template
from navstudy.models.shipped import HEAR_RATINGS
from navstudy.models.tasks import DETECTOR, GOLD

HEAR = {
    "questions": [{"id": name, "text": text} for name, text in HEAR_RATINGS.items()],
    "conditions": [
        {"name": "none"},
        {"name": "highlights", "highlights": DETECTOR},
        {"name": "suggestions", "highlights": DETECTOR, "suggestions": True},
        {"name": "gold highlights", "highlights": GOLD},
        {"name": "gold suggestions", "highlights": GOLD, "suggestions": True},
    ],
}
TEMPLATES = {
    "hear": Template(
        "HEAR's five conditions",
        "No help, highlights, and highlights with suggestions, from the detector and from gold labels.",
    ),
    "speakers": Template(
        "A comparison of speakers",
        "The same routes with instructions from different sources. Everyone follows each source.",
        {"design": "within", "conditions": [{"name": f"speaker {n}", "goal_check": False} for n in "AB"]},
    ),
    "gaps": Template(
        "A speaker's capability gaps",
        "People follow each candidate and a human-written instruction. Use a generated set of candidates.",
        {"conditions": [{"name": "candidates", "goal_check": False}]},
    ),
    "blank": Template(
        "A single condition",
        "The plain instruction. Add what you need.",
        {"conditions": [{"name": "plain", "goal_check": False}]},
    ),
}
