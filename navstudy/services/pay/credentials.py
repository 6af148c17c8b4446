"""Platforms' tokens. They go in through a form and come out only into a request to the platform."""

import base64
import re
from typing import TYPE_CHECKING

from django.utils.crypto import salted_hmac

from navcore.errors import InputError
from navstudy.models import Credential, Study

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


def store_token(study: Study, token: str) -> None:
    Credential.objects.update_or_create(study=study, defaults={"sealed": seal(token)})


def seal(token: str) -> str:
    if not re.fullmatch(r"[!-~]{8,500}", token):
        raise InputError("That does not look like a token: it should be one word of 8 to 500 plain characters.")
    return _cipher().encrypt(token.encode()).decode()


def unseal(sealed: str, *, within_seconds: int | None = None) -> str:
    """Empty if it was not sealed with this home's secret, or not in time."""
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(sealed.encode(), within_seconds).decode()
    except InvalidToken:
        return ""


def has_token(study: Study) -> bool:
    return Credential.objects.filter(study=study).exists()


def token_of(study: Study) -> str:
    stored = Credential.objects.filter(study=study).first()
    if token := stored and unseal(stored.sealed):
        return token
    raise InputError("Enter the platform's token on the Recruit page first.")


def _cipher() -> Fernet:
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("credentials", "", algorithm="sha256").digest()))
