"""Rate limits, kept by each web process. They are far above what a classroom behind one address does."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

MAX_KEYS = 100_000


class Limit:
    """A token bucket for each key."""

    def __init__(self, burst: float, each_second: float) -> None:
        self._burst, self._rate = burst, each_second
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, key: Hashable, cost: float = 1) -> float:
        """0 if it is allowed; otherwise the seconds until it would be."""
        with self._lock:
            now = time.monotonic()
            left, then = self._buckets.pop(key, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._rate)
            self._buckets[key] = (left - cost if left >= cost else left, now)
            if len(self._buckets) > MAX_KEYS:
                self._buckets.popitem(last=False)
            return max(0.0, (cost - left) / self._rate)


GUESSES = Limit(10, 1 / 30)  # passwords, for an account at an address
SIGN_INS = Limit(200, 1)  # for an address
JOINS = Limit(1000, 1)  # for an address
ARRIVALS = Limit(1000, 1)  # that are counted, for an address
MESSAGES = Limit(500, 50)  # for a participant; a message costs 1, and a tenth for each event in it


def address(request: HttpRequest) -> str:
    """Uvicorn has put the visitor's address here if the request came through a trusted proxy."""
    return str(request.META.get("REMOTE_ADDR", ""))


def too_many(request: HttpRequest, wait: float) -> HttpResponse:
    response = render(request, "429.html", {"seconds": math.ceil(wait)}, status=429)
    response["Retry-After"] = math.ceil(wait)
    return response
