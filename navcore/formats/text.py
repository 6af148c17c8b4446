import gzip
import zlib
from pathlib import Path

from navcore.errors import InputError

MAX_BYTES = 1 << 30


def read_text(path: Path) -> str:
    """A UTF-8 file's text; a name ending in .gz is unpacked."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = bytearray()
            while len(content) <= MAX_BYTES and (block := file.read(1 << 24)):
                content += block
        if len(content) > MAX_BYTES:
            raise InputError("is larger than the limit of 1 GiB")
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read ({getattr(error, 'strerror', None) or error})") from None
