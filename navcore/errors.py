from collections.abc import Iterator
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
