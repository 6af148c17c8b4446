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
    if not re.fullmatch(r"[!-~]{8,500}", token):
        raise InputError("That does not look like a token: it should be one word of 8 to 500 plain characters.")
    Credential.objects.update_or_create(study=study, defaults={"sealed": _cipher().encrypt(token.encode()).decode()})


def has_token(study: Study) -> bool:
    return Credential.objects.filter(study=study).exists()


def token_of(study: Study) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(Credential.objects.get(study=study).sealed).decode()
    except (Credential.DoesNotExist, InvalidToken):
        raise InputError("Enter the platform's token on the Recruit page first.") from None


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("credentials", "", algorithm="sha256").digest()))
