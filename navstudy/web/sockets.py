from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.urls import path, re_path

from navstudy.web.participant.consumer import participant_socket
from navstudy.web.researcher.monitor import MonitorConsumer

deny = WebsocketDenier.as_asgi()
router = URLRouter(
    [
        path("p/<slug:token>/socket", participant_socket),  # type: ignore[arg-type]
        path("studies/<slug:slug>/monitor/socket", CookieMiddleware(MonitorConsumer.as_asgi())),
        re_path("", deny),
    ]
)


async def sockets(scope: dict[str, Any], receive: Callable, send: Callable) -> None:
    """Only this site's own pages may open a socket. Channels' validator would admit any port of an allowed host."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get(b"origin", ""), headers.get(b"host", "")
    own = origin.partition("://")[2] == host and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    public = bool(settings.PUBLIC_URL) and origin.lower() == urlsplit(settings.PUBLIC_URL).geturl().lower()
    await (router if own or public else deny)(scope, receive, send)
