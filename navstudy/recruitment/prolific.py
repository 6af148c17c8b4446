from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from django.conf import settings

from navstudy.recruitment.link import BadEntry, Entry, PlainLink

if TYPE_CHECKING:
    from jwt import PyJWKClient

ISSUER = "https://www.prolific.com"


class Prolific(PlainLink):
    name = "Prolific"
    id_parameter = "PROLIFIC_PID"
    submission_parameter = "SESSION_ID"
    id_pattern = submission_pattern = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"

    def link(self, url: str) -> str:
        fields = {self.id_parameter: "PROLIFIC_PID", "STUDY_ID": "STUDY_ID", self.submission_parameter: "SESSION_ID"}
        return f"{url}?" + "&".join(f"{name}={{{{%{field}%}}}}" for name, field in fields.items())

    def exit_url(self, exit: str, code: str) -> str:
        return f"{settings.PROLIFIC_APP_URL}/submissions/complete?{urlencode({'cc': code})}"


def verify_entry(token: str, entry: Entry, study_url: str) -> None:
    """Prolific does not say whether the audience includes the link's query, so only what comes before it counts."""
    import jwt

    try:
        key = _keys(f"{settings.PROLIFIC_API_URL}/.well-known/study/jwks.json").get_signing_key_from_jwt(token)
        claims = jwt.decode(
            token,
            key,
            algorithms=["RS256"],
            issuer=ISSUER,
            subject=entry.submission_id,
            leeway=30,
            options={"require": ["exp", "sub", "aud"], "verify_aud": False},
        )
    except (jwt.PyJWTError, ValueError):
        raise BadEntry from None
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if study_url.rstrip("/") not in [str(audience).partition("?")[0].rstrip("/") for audience in audiences]:
        raise BadEntry


@lru_cache
def _keys(url: str) -> "PyJWKClient":
    from jwt import PyJWKClient

    return PyJWKClient(url, timeout=10)
