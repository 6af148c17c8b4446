"""Researchers' accounts, and their one-time sign-in links."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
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
        user.is_superuser = True
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(f"{username}: {error.messages[0]}") from None
    user.save()
    return user


@transaction.atomic
def invite(username: str, *, admin: bool) -> User:
    if taken := User.objects.filter(username__iexact=User.normalize_username(username)).first():
        raise InputError(f"There is already an account named {taken}.")
    return ensure_user(User.normalize_username(username), admin=admin)


@transaction.atomic
def reset(user: User) -> str:
    """For a password that is lost or known to others. It stops working, as do the account's sign-ins and links."""
    if not user.is_active:
        raise InputError(f"{user} is deactivated. Reactivate the account first.")
    _shut_out(user)
    return issue_token(user)


@transaction.atomic
def change_account(user: User, by: User, **flags: bool) -> None:
    """Admins cannot change their own accounts, and take turns, so one of them always remains."""
    admins = list(User.objects.select_for_update().filter(is_superuser=True, is_active=True).order_by("id"))
    if user == by or by not in admins:
        raise InputError("Another admin must make that change.")
    User.objects.filter(id=user.id).update(**flags)
    if flags.get("is_active") is False:
        _shut_out(user)


def _shut_out(user: User) -> None:
    user.set_unusable_password()  # a sign-in lasts only as long as the stored password is the same
    user.save(update_fields=["password"])
    SignInLink.objects.filter(user=user).delete()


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
