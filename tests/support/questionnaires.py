"""A question of every type, and one person's answers."""

BEFORE = [
    {"id": "age", "type": "number", "text": "Your age?", "whole": True, "min": 0, "max": 120, "screen_out_below": 18},
    {"id": "sight", "type": "single", "text": "Do you see well?", "labels": ["Yes", "No"], "screen_out": ["No"]},
    {"id": "aids", "type": "multiple", "text": "What helps?", "labels": ["Maps", "Apps", "Signs"], "required": False},
]
AFTER = [
    {
        "id": "sense",
        "type": "block",
        "text": "Your sense of direction",
        "items": ["I find my way easily.", "I get lost, often.", "I enjoy maps."],
        "reverse": [2],
    },
    {"id": "remarks", "type": "text", "text": "Any remarks?", "required": False},
]
FIRST_ANSWERS = {"age": 34, "sight": 1, "aids": [1, 3]}
LAST_ANSWERS = {"sense_1": 4, "sense_2": 2, "sense_3": 3, "remarks": "=1+1 <b>很好</b>"}
