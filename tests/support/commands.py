"""The product as users run it: whole processes."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def environment(home=None, **more):
    """With a `home`, a separate installation on SQLite; without, the one that the tests' own process uses."""
    separate = {"NAVSTUDY_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""} if home else {}
    return {key: value for key, value in os.environ.items() if key != "DJANGO_ALLOW_ASYNC_UNSAFE"} | separate | more


def run(*arguments, home=None, ok=True, **env):
    done = subprocess.run([*MANAGE, *map(str, arguments)], env=environment(home, **env), capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def database_bytes(home):
    """Another process reads them: closing a SQLite file in this one would drop the locks of its open connections."""
    return subprocess.check_output(["cat", *home.glob("navstudy.sqlite3*")])


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


class Site:
    def __init__(self, *arguments, home=None, **env):
        self.arguments, self.env, self.port = arguments, environment(home, **env), 0
        self.start()

    def start(self):
        """Starting again takes the same port."""
        self.log = tempfile.NamedTemporaryFile("w+")  # noqa: SIM115 (it lives as long as the process)
        command = [*MANAGE, *self.arguments, "--port", str(self.port)]
        self.process = subprocess.Popen(command, env=self.env, stdout=self.log, stderr=subprocess.STDOUT)
        self.url, self.port = wait_for(self._address, 240).group(0, 1)
        assert urllib.request.urlopen(f"{self.url}/healthz").status == 200

    def _address(self):
        assert self.process.poll() is None, self.output
        return re.search(r"http://127\.0\.0\.1:(\d+)", self.output)

    @property
    def output(self):
        return Path(self.log.name).read_text()

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(20)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
