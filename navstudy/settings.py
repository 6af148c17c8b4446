"""Every setting that differs between installations comes from the environment; docs/deployment.md lists them."""

import os
import secrets
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from filelock import FileLock

PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (PACKAGE / "templates").is_dir()  # a wheel carries the templates and the bundle inside the package
ASSETS = PACKAGE.parent if IN_CHECKOUT else PACKAGE

HOME = Path(os.environ.get("NAVSTUDY_HOME") or (ASSETS if IN_CHECKOUT else Path.home()) / ".navstudy")
HOME = HOME.expanduser().resolve()
PANORAMA_ROOT = HOME / "panoramas"


def _secret() -> str:
    path = HOME / "secret"
    try:
        HOME.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(HOME / "secret.lock"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(50))
            return path.read_text().strip()
    except OSError as error:
        sys.exit(f"NAVSTUDY_HOME is {HOME}, which cannot be used as a folder ({error.strerror})")


SECRET_KEY = _secret()
DEBUG = False

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
PUBLIC_URL = os.environ.get("NAVSTUDY_URL", "").rstrip("/")
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        sys.exit(f"NAVSTUDY_URL is {PUBLIC_URL}; it should look like https://study.example.org")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    # HSTS for subdomains and for browsers' preload lists is for the domain's owner to decide, not for one site on it.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

_sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "navstudy.sqlite3"}
DATABASES: dict[str, Any] = {
    "default": {
        **(dj_database_url.parse(_url) if (_url := os.environ.get("DATABASE_URL")) else _sqlite),
        "CONN_MAX_AGE": None,  # opening a connection costs more than most of a participant's pages do
        "CONN_HEALTH_CHECKS": True,
        "DISABLE_SERVER_SIDE_CURSORS": True,  # they outlive a transaction, which a pooler such as PgBouncer forbids
    }
}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # IMMEDIATE queues writers instead of failing them; FULL makes a confirmed event survive a power cut;
    # secure_delete leaves nothing of an erased participant in the file.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")

DETECTOR_MODEL, SPEAKER_MODEL, LISTENERS_MODEL = (
    Path(folder).resolve() if (folder := os.environ.get(f"NAVSTUDY_{name}")) else None
    for name in ("DETECTOR", "SPEAKER", "LISTENERS")
)
REASONS_MODEL = os.environ.get("NAVSTUDY_REASONS_MODEL") or None

PROLIFIC_API_URL = os.environ.get("NAVSTUDY_PROLIFIC_API_URL", "https://api.prolific.com").rstrip("/")
PROLIFIC_APP_URL = os.environ.get("NAVSTUDY_PROLIFIC_APP_URL", "https://app.prolific.com").rstrip("/")
SONA_URL = os.environ.get("NAVSTUDY_SONA_URL", "https://{school}.sona-systems.com").rstrip("/")

INSTALLED_APPS = [
    "navstudy",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "navstudy.web.policy.page_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "navstudy.web.sessions.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "navstudy.web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["navstudy.web.filters", "navstudy.web.participant.tags", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static/dist"]

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "studies"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # approving has a checkbox for each participant
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"  # researchers' pages; participants' are in their study's language
LANGUAGES_BIDI = ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"]
LAB_LOCALE = HOME / "locale"  # a lab's own .po files
LOCALE_PATHS = [HOME / "compiled-locale"]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
