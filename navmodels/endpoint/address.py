"""Where an endpoint is, and what may be sent to it."""

import ipaddress
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from navcore.errors import InputError, some_of
from navmodels.views import SIZE

CONCURRENCY = 8
MOST_CONCURRENCY = 128
OURS_TO_SET = ("model", "messages", "stream", "n")


class PicturesNotAllowed(InputError):
    """Each caller adds how to allow them."""


@dataclass(frozen=True)
class Endpoint:
    url: str  # ends in /v1
    model: str
    key: str = field(default="", repr=False)
    concurrency: int = CONCURRENCY
    picture_size: int = SIZE  # 0 sends none, for a model that reads only text
    parameters: Mapping[str, Any] = field(default_factory=dict)  # join each request; None leaves one of ours out
    allowed_scenes: Container[str] = ()  # whose pictures may go to it although it is not on this machine

    def __post_init__(self) -> None:
        check_url(self.url)
        if not 1 <= self.concurrency <= MOST_CONCURRENCY:
            raise InputError(f"the concurrency should be from 1 to {MOST_CONCURRENCY}, not {self.concurrency}")
        if not isinstance(self.parameters, Mapping) or any(name in self.parameters for name in OURS_TO_SET):
            raise InputError(f"the parameters should be a JSON object without {', '.join(OURS_TO_SET)}")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("the key should be one word of plain characters")

    def check_pictures(self, scenes: Iterable[str]) -> None:
        barred = sorted(scene for scene in scenes if scene not in self.allowed_scenes)
        if barred and self.picture_size and not is_local(self.url):
            raise PicturesNotAllowed(
                f"the endpoint is not on this machine, and the pictures of {some_of(barred)} may not leave it"
            )


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url or "\\" in url:
        raise InputError("an endpoint's address looks like http://127.0.0.1:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment or url.rstrip("/").endswith("/completions"):
        raise InputError("an endpoint's address ends in /v1, and holds no key or password")


def is_local(url: str) -> bool:
    """Only what is this machine by its spelling. A name is not looked up, since its answer can change."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
