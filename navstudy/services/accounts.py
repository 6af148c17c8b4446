"""Researchers' one-time sign-in links."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import SignInLink

LIFETIME = timedelta(hours=24)


def ensure_user(username: str, *, admin: bool = False) -> User:
    """A new account has no password until its owner sets one."""
    user = User.objects.filter(username=username).first() or User(username=username)
    if user.pk is None:
        user.set_unusable_password()
    if admin:
        user.is_staff = user.is_superuser = True
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"{username}: {error.messages[0]}") from None
    user.save()
    return user


def issue_token(user: User) -> str:
    token = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    SignInLink.objects.create(user=user, digest=_digest(token), expires_at=timezone.now() + LIFETIME)
    return token


def redeem_token(token: str) -> User | None:
    """Of two requests with one token, only the one whose DELETE removes the row signs in."""
    valid = SignInLink.objects.filter(digest=_digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = valid.select_related("user").first()
    return link.user if link and valid.delete()[0] else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
