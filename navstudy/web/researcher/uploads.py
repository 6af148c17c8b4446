import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.http import HttpRequest

from navcore.errors import InputError


@contextmanager
def uploaded(request: HttpRequest) -> Iterator[Path]:
    """The form's file, on disk under its own name. Errors about it give that name and not where it lay."""
    file = request.FILES.get("file")
    if file is None or not file.name:
        raise InputError("Choose a file.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(file.name).name[-60:])
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None
        except MemoryError:
            raise InputError(f"The server ran out of memory while reading {path.name}. Split the file.") from None
