"""Caches for work that many threads ask for at the same moment."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any


def built_once[T](size: int) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """As `lru_cache`, but threads that ask for the same thing wait for the first, and do not each build it."""

    def decorate(build: Callable[..., T]) -> Callable[..., T]:
        cached = lru_cache(size)(build)
        locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

        @wraps(build)
        def get(*key: Hashable) -> T:
            with locks[hash(key) % 64]:
                return cached(*key)

        return get

    return decorate


class Recent:
    """A function whose answers are kept for some seconds. While one thread renews one, the others use the old one."""

    def __init__(self, find: Callable[..., Any], seconds: float) -> None:
        self._find, self._seconds = find, seconds
        self._answers: dict[Hashable, tuple[float, Any]] = {}
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def __call__(self, *key: Hashable) -> Any:
        if self._locks[key].acquire(blocking=key not in self._answers):
            try:
                if key not in self._answers or self._answers[key][0] < time.monotonic():
                    answer = self._find(*key)
                    self._answers[key] = time.monotonic() + self._seconds, answer
            finally:
                self._locks[key].release()
        return self._answers[key][1]
