"""What a participant's choice at a highlight was, and whether it was right."""

from collections.abc import Sequence

from navcore.spans import DELETE, Span


def describe_choice(span: Span, choice: int | str | None) -> tuple[str | None, str | None]:
    """Its kind (replace, delete, original or none), and the words of a replacement."""
    if not isinstance(choice, int):
        return choice, None
    return ("delete", None) if span.suggestions[choice] == DELETE else ("replace", span.suggestions[choice])


def is_correct(
    instruction: str, gold: Sequence[Span] | None, span: Span, choice: str | None, replacement: str | None
) -> bool | None:
    """A highlight and a gold span may cover different words, so compare the instructions that the edits leave."""
    if gold is None or choice is None:
        return None
    errors = [error for error in gold if span.overlaps(error)]
    if not errors or choice == "original":
        return not errors and choice == "original"

    def edited(where: Span, words: str) -> list[str]:
        return (instruction[: where.start] + words + instruction[where.end :]).lower().split()

    right = [edited(error, words) for error in errors for words in error.suggestions]

    def mends(words: str) -> bool:
        return edited(span, words) in right or (words == DELETE and all(DELETE in e.suggestions for e in errors))

    return not any(map(mends, span.suggestions)) if choice == "none" else mends(replacement or DELETE)
