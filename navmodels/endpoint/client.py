"""Calls to a chat endpoint: concurrent, patient with rate limits, and never paid for twice."""

import base64
import hashlib
import itertools
import json
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from navcore.errors import InputError
from navmodels.endpoint.address import Endpoint, is_local
from navmodels.files import write_whole
from navmodels.progress import Progress
from navmodels.protocols import Failure
from navmodels.views import Picture

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

MAX_TOKENS = 1024
SAMPLING_TEMPERATURE = 0.8
TIMEOUT_SECONDS = 300
TRIES = 3  # after a server's error or a lost connection
PATIENCE_SECONDS = 600  # with a rate limit
FIRST_WAIT_SECONDS = 0.5


class BadReply(Exception):
    """This task fails, and the others go on."""


@dataclass(frozen=True)
class Request:
    parts: Sequence[str | Picture]
    seed: int | None = None  # None asks for the likeliest reply


class Client:
    def __init__(self, endpoint: Endpoint, cache: Path) -> None:
        self.endpoint, self.folder = endpoint, cache / "replies"
        self._asking: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._not_before = 0.0  # one call's rate limit holds back the others too
        self._over = threading.Event()

    def unanswered(self, requests: Iterable[Request]) -> int:
        """How many calls these would take."""
        return sum(not path.is_file() for path in set(map(self._path, requests)))

    def ask[Result](self, request: Request, read: Callable[[str], Result]) -> Result:
        """`read` makes sense of the reply or raises BadReply. Only a good reply is kept, so a rerun tries again."""
        path = self._path(request)
        with self._asking[path]:
            if path.is_file():
                return read(json.loads(path.read_bytes()))
            reply = self._call(request)
            try:
                result = read(reply)
            except BadReply as error:
                raise BadReply(f"{error}: {self._quoted(reply)}") from None
            write_whole(path, json.dumps(reply).encode())
            return result

    def each[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
    ) -> list[Result | Failure]:
        """`work` on every item, as many at once as the endpoint takes."""

        def attempt(item: Item) -> Result | Failure:
            try:
                return work(item)
            except BadReply as error:
                return Failure(str(error))

        self._over.clear()
        pool = ThreadPoolExecutor(self.endpoint.concurrency)
        try:
            futures = [pool.submit(attempt, item) for item in items]
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, 0.5, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                progress(stage, len(futures) - len(waiting), len(futures))
            return [future.result() for future in futures]
        finally:
            # Calls that are under way have been paid for, so they finish and are kept, but nobody waits for them.
            self._over.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def parameters(self, seed: int | None = None) -> dict[str, Any]:
        given = {"max_tokens": MAX_TOKENS, "temperature": 0} | dict(self.endpoint.parameters)
        if seed is not None:
            sampling = {"temperature": SAMPLING_TEMPERATURE} if given["temperature"] == 0 else {}
            given = {"seed": seed} | given | sampling
        return {name: value for name, value in given.items() if value is not None}

    def _path(self, request: Request) -> Path:
        parts = [part if isinstance(part, str) else [part.key] for part in request.parts]
        asked = [self.endpoint.url.rstrip("/"), self.endpoint.model, self.parameters(request.seed), request.seed, parts]
        key = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
        return self.folder / key[:2] / f"{key}.json"

    @cached_property
    def _openai(self) -> OpenAI:
        import openai

        # A redirect or a proxy would take pictures somewhere that nobody allowed.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local(self.endpoint.url))
        return openai.OpenAI(
            base_url=self.endpoint.url,
            api_key=self.endpoint.key or "none",
            max_retries=0,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10),
            http_client=http,
        )

    def _call(self, request: Request) -> str:
        import openai

        body = {"model": self.endpoint.model, "messages": [{"role": "user", "content": _content(request.parts)}]}
        faults, began = 0, time.monotonic()
        for attempt in itertools.count():
            if self._over.wait(max(self._not_before - time.monotonic(), 0)):
                break
            pause = min(FIRST_WAIT_SECONDS * 2**attempt, 30) * random.uniform(1, 1.25)
            try:
                sent = body | self.parameters(request.seed)
                return self._text(self._openai.post("/chat/completions", body=sent, cast_to=object))
            except openai.RateLimitError as error:
                pause = max(pause, _retry_after(error))
                if error.code == "insufficient_quota" or time.monotonic() + pause > began + PATIENCE_SECONDS:
                    raise self._stop(f"keeps refusing more calls ({self._quoted(error.body)})") from None
                self._not_before = max(self._not_before, time.monotonic() + pause)
                continue
            except openai.APIStatusError as error:
                cause = f"answered {error.status_code} ({self._quoted(error.body)})"
                if error.status_code < 400 or error.status_code in (401, 402, 403, 404, 405):
                    raise self._stop(f"{cause}; check its address, the model's name and the key") from None
                if error.status_code < 500 or faults + 1 == TRIES:
                    raise BadReply(f"the endpoint {cause}") from None
            except openai.APITimeoutError:
                raise self._stop("does not answer in time; if it is slow, lower the concurrency") from None
            except openai.APIConnectionError as error:
                if faults + 1 == TRIES:
                    raise self._stop(f"cannot be reached ({self._quoted(error.__cause__)})") from None
            except ValueError:
                raise BadReply("the endpoint's answer is not JSON") from None
            faults += 1
            self._over.wait(pause)
        raise BadReply("the run was stopped")

    def _text(self, completion: Any) -> str:
        try:
            choice = completion["choices"][0]
            text, ending = choice["message"].get("content"), choice.get("finish_reason")
        except TypeError, LookupError, AttributeError:
            raise BadReply(f"the endpoint's answer is no chat completion: {self._quoted(completion)}") from None
        if ending in ("length", "content_filter"):
            raise BadReply(f"the reply was cut off by {'max_tokens' if ending == 'length' else 'a content filter'}")
        text = text.rpartition("</think>")[2].strip() if isinstance(text, str) else ""
        if not text or "\0" in text:
            raise BadReply("the reply holds a NUL character" if text else "the reply is empty")
        return text.encode(errors="replace").decode()

    def _stop(self, cause: str) -> InputError:
        return InputError(f"{self.endpoint.url} {cause}. The replies so far are kept, so a rerun goes on from here.")

    def _quoted(self, said: Any) -> str:
        """Servers repeat a wrong key in their errors."""
        text = " ".join(str(said.get("message", said) if isinstance(said, dict) else said).split())
        return repr((text.replace(self.endpoint.key, "[key]") if self.endpoint.key else text)[:160])


def _content(parts: Sequence[str | Picture]) -> str | list[dict[str, Any]]:
    if all(isinstance(part, str) for part in parts):
        return "\n".join(map(str, parts))
    return [
        {"type": "text", "text": f"{part}\n"}
        if isinstance(part, str)
        else {
            "type": "image_url",
            "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(part.jpeg()).decode()}"},
        }
        for part in parts
    ]


def _retry_after(error: APIStatusError) -> float:
    seconds = error.response.headers.get("retry-after", "")
    return float(seconds) if seconds.replace(".", "", 1).isdecimal() else 0.0
