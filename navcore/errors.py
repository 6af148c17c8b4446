from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """Something a user supplied is wrong. The message is complete and fit to show without a traceback."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Prefix any InputError raised inside with the file or record that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def some_of(names: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    """Names for a message: the first few, and a count of the rest."""
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
