"""The texts that a study has until its researcher writes their own. They are stored in English, and participants read
them in the study's language for as long as they are unchanged."""

from typing import Any

TEXTS: set[str] = set()


def shipped(text: str) -> str:
    """Marks a text for translation."""
    TEXTS.add(text)
    return text


AGREEMENT = [
    shipped("Strongly disagree"),
    shipped("Disagree"),
    shipped("Neutral"),
    shipped("Agree"),
    shipped("Strongly agree"),
]
CONSENT = shipped("""\
You will follow written directions through 360° photographs of buildings, and rate each set of directions.

We record where you move and look, what you click, when this tab is hidden, and your ratings. We use no camera or \
microphone. Results are reported under a random code, not your name.

Taking part is voluntary, and you can leave at any time.""")
DEBRIEF = shipped("""\
This study measures how well people can follow navigation instructions. Some of the instructions may have held \
mistakes, so if a route felt impossible, it was probably not your fault.""")
HEAR_RATINGS = {
    "easy": shipped("The instruction was easy to follow."),
    "confident": shipped("I am confident that I followed the intended path."),
    "demanding": shipped("The task was mentally demanding."),
}

DEMOGRAPHICS: list[dict[str, Any]] = [
    {
        "id": "age",
        "type": "number",
        "text": shipped("How old are you, in years?"),
        "required": False,
        "min": 1,
        "max": 120,
        "whole": True,
    },
    {
        "id": "gender",
        "type": "single",
        "text": shipped("What is your gender?"),
        "required": False,
        "labels": [shipped("Woman"), shipped("Man"), shipped("Non-binary or another gender")],
    },
    {
        "id": "fluency",
        "type": "single",
        "text": shipped("How well do you know the language of this study?"),
        "required": False,
        "labels": [
            shipped("It is my first language"),
            shipped("Fluently"),
            shipped("Well enough"),
            shipped("A little"),
        ],
    },
    {
        "id": "gaming",
        "type": "single",
        "text": shipped("How often do you play video games in which you move through 3D spaces?"),
        "required": False,
        "labels": [shipped("Never"), shipped("Less than monthly"), shipped("Monthly"), shipped("Weekly or more")],
    },
]
QUESTIONNAIRES = {"demographics": DEMOGRAPHICS}
