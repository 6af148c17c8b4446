"""Zip archives that are sent while they are made."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        written, self.written = self.written, bytearray()
        return bytes(written)


def zipped(files: Iterable[tuple[str, Iterable[bytes]]], level: int = 1) -> Iterator[bytes]:
    """`level` 0 is for files that are compressed already."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, chunks in files:
            with archive.open(name, "w", force_zip64=True) as file:
                for chunk in chunks:
                    file.write(chunk)
                    if len(pipe.written) > 1 << 16:
                        yield pipe.drain()
    yield pipe.drain()
