import gzip
import json
import zlib
from pathlib import Path

from navcore.errors import InputError

MAX_BYTES = 1 << 30


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, or in UTF-16 as PowerShell writes it; a name ending in .gz is unpacked."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = bytearray()
            while len(content) <= MAX_BYTES and (block := file.read(1 << 24)):
                content += block
        if len(content) > MAX_BYTES:
            raise InputError("is larger than the limit of 1 GiB")
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read ({getattr(error, 'strerror', None) or error})") from None
