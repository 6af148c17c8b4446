"""A check of the scorer: an analysis that says nothing about the text should have a PEX near 0.

If it has not, the scorer is swayed by any analysis at all, and one label's explanations get that for free.
"""

from collections.abc import Sequence

from speaker.pex.question import Case
from speaker.pex.run.folder import Row, Run
from speaker.pex.scoring import Scorer

CONTROLS = ("empty", "unrelated")
# The scorer is taught with the first list and checked with the second, so that it cannot pass from memory.
TAUGHT = (
    "",
    "Water boils sooner on a mountain.",
    "The writer says that owls hunt at night.",
    "Nothing to add.",
    "A triangle has three sides, and a square has four.",
    "The writer says that the moon has no air.",
    "She tuned the violin before the lesson.",
    "The writer says that wheat is sown in autumn, which suits a mild climate.",
    "Seven is a prime number.",
    "The text is made of words.",
)
CHECKED = (
    "Rain is expected on Tuesday.",
    "The writer says that copper conducts heat.",
    "Most ferns grow in the shade.",
    "The writer says that the chess game ended in a draw.",
)


def score_controls(run: Run, teacher: Scorer, predicted: Sequence[Row]) -> None:
    def scored(row: Row) -> Row:
        analyses = ("", CHECKED[row["id"] % len(CHECKED)])
        scores = teacher.score([Case(run.texts[row["id"]]["text"], one, row["prediction"]) for one in analyses])
        return row | {name: score.pex for name, score in zip(CONTROLS, scores, strict=True)}

    run.fill("evaluate/controls.jsonl", "Checking the scorer", predicted, 8, lambda rows: list(map(scored, rows)))
