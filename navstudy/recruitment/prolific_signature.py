"""Checking the signature that Prolific puts on a study's link."""

import logging
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from django.conf import settings

from navstudy.recruitment.link import BadEntry, Entry, PlainLink
from navstudy.recruitment.prolific_api import http

if TYPE_CHECKING:
    from jwt import PyJWK

log = logging.getLogger(__name__)

ISSUER = "https://www.prolific.com"
TIMEOUT_SECONDS = 4.0
KEPT_SECONDS = 3600
RETRY_SECONDS = 3.0  # between requests for the keys, however many people arrive


class KeysUnavailable(Exception):
    """The link may be good: we could not get the keys that would tell."""


class Keys:
    """Prolific's public keys. While its key server is down, the last ones that it gave stay in use."""

    def __init__(self) -> None:
        self._keys: dict[str | None, PyJWK] = {}
        self._fetched_at = self._tried_at = -float("inf")
        self._fetching = threading.Lock()

    def named(self, key_id: str | None) -> PyJWK:
        fresh = key_id in self._keys and time.monotonic() < self._fetched_at + KEPT_SECONDS
        # Someone whose key is known does not wait for another's request.
        if not fresh and self._fetching.acquire(blocking=key_id not in self._keys):
            try:
                if time.monotonic() >= self._tried_at + RETRY_SECONDS:
                    self._fetch()
            finally:
                self._fetching.release()
        if key_id in self._keys:
            return self._keys[key_id]
        raise KeysUnavailable if self._tried_at > self._fetched_at else BadEntry

    def _fetch(self) -> None:
        import httpx
        import jwt

        try:
            reply = http().get(f"{settings.PROLIFIC_API_URL}/.well-known/study/jwks.json", timeout=TIMEOUT_SECONDS)
            keys = jwt.PyJWKSet.from_json(reply.raise_for_status().text).keys
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, AttributeError) as error:
            log.error("Prolific's key server gave no keys, so signed links may be turned away (%r)", error)
            self._tried_at = time.monotonic()
        else:
            self._keys = {key.key_id: key for key in keys}
            self._fetched_at = self._tried_at = time.monotonic()


keys = Keys()


def verified_entry(platform: PlainLink, query: Mapping[str, str], study_url: str) -> Entry:
    """Who has come, if the link names the same person and submission as its signature."""
    import jwt

    entry, token = platform.entry(query), query.get("prolific_token", "")
    try:
        claims = jwt.decode(
            token,
            keys.named(jwt.get_unverified_header(token).get("kid")),
            algorithms=["RS256"],
            issuer=ISSUER,
            subject=entry.submission_id,
            leeway=30,
            options={"require": ["exp", "sub", "aud", "prolific"], "verify_aud": False},
        )
    except jwt.PyJWTError, ValueError:
        raise BadEntry from None
    # Prolific does not say whether the audience includes the link's query, so only what comes before it counts.
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if study_url.rstrip("/") not in [str(audience).partition("?")[0].rstrip("/") for audience in audiences]:
        raise BadEntry
    signed = claims["prolific"] if isinstance(claims["prolific"], dict) else {}
    values = {str(name).lower(): value for name, value in signed.items()}
    if values.get(platform.id_parameter.lower(), values.get("prolific_pid")) != entry.external_id:
        raise BadEntry
    return entry
