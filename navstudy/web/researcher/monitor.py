import asyncio
from importlib import import_module
from types import SimpleNamespace
from typing import Any, cast

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from navstudy.models import Study
from navstudy.services.studies.lifecycle import studies_for
from navstudy.web.researcher.access import study_view
from navstudy.web.researcher.snapshot import snapshot

REFRESH_SECONDS = 1.5


@study_view
def monitor(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "researcher/monitor.html", snapshot(study))


class MonitorConsumer(AsyncWebsocketConsumer):
    """Pushes the HTML when it changes. Access is checked each time, so signing out or unsharing ends it."""

    pusher: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if (html := await self._render()) is None:
            await self.close()
            return
        await self.accept()
        self.pusher = asyncio.create_task(self._push(html))

    async def disconnect(self, code: int) -> None:
        if self.pusher:
            self.pusher.cancel()

    async def _push(self, html: str | None) -> None:
        sent = None
        while html is not None:
            if html != sent:
                await self.send(sent := html)
            await asyncio.sleep(REFRESH_SECONDS)
            html = await self._render()
        await self.close()

    async def _render(self) -> str | None:
        try:
            # Off Channels' one database thread, where participants' requests for their next route would wait for it.
            return cast(str | None, await database_sync_to_async(_html, thread_sensitive=False)(self.scope))
        except Error:
            return None


def _html(scope: dict[str, Any]) -> str | None:
    session = import_module(settings.SESSION_ENGINE).SessionStore(scope["cookies"].get(settings.SESSION_COOKIE_NAME))
    user = get_user(cast(HttpRequest, SimpleNamespace(session=session)))
    study = isinstance(user, User) and studies_for(user).filter(slug=scope["url_route"]["kwargs"]["slug"]).first()
    return render_to_string("researcher/monitor_live.html", snapshot(study)) if study else None
