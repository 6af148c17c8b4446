"""A minimal oTree live page that stores each message and confirms it, in an environment of its own."""

import asyncio
import html
import os
import re
import subprocess
import time
from pathlib import Path

import httpx
from websockets.asyncio.client import connect

from tests.support.commands import wait_for
from tests.support.servers import free_port

SETTINGS = """
SESSION_CONFIGS = [dict(name="log", app_sequence=["log"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", False
ADMIN_USERNAME, ADMIN_PASSWORD, SECRET_KEY = "admin", None, "benchmark"
"""
APP = """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL = "log"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
    pass

class Event(ExtraModel):
    player = models.Link(Player)
    seq = models.IntegerField()

class Walk(Page):
    @staticmethod
    def live_method(player, data):
        Event.create(player=player, seq=data["seq"])
        return {player.id_in_group: data["seq"]}

page_sequence = [Walk]
"""


def confirmed_each_second(folder: Path, clients: int, duration: float) -> float:
    subprocess.run(["python3.14", "-m", "venv", folder / "venv"], check=True)  # oTree refuses anything newer
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", "otree"], check=True, capture_output=True)
    project = folder / "project"
    for part in ("log", "_static"):
        (project / part).mkdir(parents=True)
    (project / "settings.py").write_text(SETTINGS)
    (project / "log/__init__.py").write_text(APP)
    (project / "log/Walk.html").write_text("{{ block content }}Walk{{ endblock }}")
    port = free_port()
    environment = {"PATH": f"{folder}/venv/bin:{os.environ['PATH']}", "OTREE_PRODUCTION": "1"}
    command = [str(folder / "venv/bin/otree"), "prodserver1of2", f"127.0.0.1:{port}"]
    server = subprocess.Popen(
        command, cwd=project, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True, timeout=60) as browser:
            wait_for(lambda: _answers(browser), 60)
            session = browser.post("/api/sessions", json={"session_config_name": "log", "num_participants": clients})
            people = browser.post(f"/api/get_session/{session.json()['code']}", json={}).json()["participants"]
            pages = [browser.get(f"/InitializeParticipant/{person['code']}").text for person in people]
        paths = [html.unescape(re.findall(r"""/live\?[^"']+""", page)[0]) for page in pages]
        return asyncio.run(_load([f"ws://127.0.0.1:{port}{path}" for path in paths], duration))
    finally:
        server.kill()
        server.wait()


def _answers(browser: httpx.Client) -> bool:
    try:
        return browser.get("/api/otree_version").is_success
    except httpx.ConnectError:
        return False


async def _load(addresses: list[str], duration: float) -> float:
    sockets = [await connect(address, proxy=None, ping_interval=None) for address in addresses]
    start = time.perf_counter()

    async def talk(number: int) -> int:
        count = 0
        while time.perf_counter() < start + duration:
            await sockets[number].send(f'{{"seq": {count}}}')
            assert str(count) in str(await sockets[number].recv())
            count += 1
        return count

    return sum(await asyncio.gather(*map(talk, range(len(sockets))))) / (time.perf_counter() - start)
