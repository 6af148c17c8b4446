"""Sockets run on the event loop. Pages run as WSGI on a fixed pool of threads, which keeps each thread's database
connection open and streams downloads; Django's ASGI handler would open a connection for every request."""

import os

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "navstudy.settings")
pages = WSGIMiddleware(get_wsgi_application(), workers=12)  # type: ignore[arg-type]

from navstudy.web.sockets import sockets  # noqa: E402 (models can be imported only after Django is set up)

application = ProtocolTypeRouter({"http": pages, "websocket": sockets})
