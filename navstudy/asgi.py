"""Sockets, tiles and static files run on the event loop. Pages run as WSGI on a fixed pool of threads, which keeps
each thread's database connection open and streams downloads; Django's ASGI handler opens one for every request."""

import os

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from servestatic import ServeStaticASGI

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "navstudy.settings")
wsgi = get_wsgi_application()
pages = WSGIMiddleware(wsgi, workers=12)  # type: ignore[arg-type]
http = ServeStaticASGI(pages, max_age=0, allow_all_origins=False)  # no max-age, so an upgrade reaches browsers at once
for folder in settings.STATICFILES_DIRS:
    http.add_files(folder, prefix=settings.STATIC_URL)

# Models can be imported only after Django is set up.
from navstudy.web.participant.shortcuts import RememberedFiles, WholePages  # noqa: E402
from navstudy.web.participant.tiles import Tiles  # noqa: E402
from navstudy.web.sockets import sockets  # noqa: E402

tiles = Tiles(WholePages(wsgi, RememberedFiles(settings.STATIC_URL, http)))
application = ProtocolTypeRouter({"http": tiles, "websocket": sockets})
