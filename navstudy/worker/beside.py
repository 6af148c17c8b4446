"""Small chores that a worker repeats on threads of their own, so that no long job delays them."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import Error, connection

from navstudy.services import health
from navstudy.services.discarding import sweep
from navstudy.services.pay.upkeep import keep_up

log = logging.getLogger(__name__)

CHORES: list[tuple[Callable[[], None], float]] = [  # with the seconds between rounds
    (partial(health.mark, health.WORKER_ALIVE), 3),
    (keep_up, 5),
    (sweep, 30),
]


def start_chores() -> None:
    for chore, seconds in CHORES:
        threading.Thread(target=_repeat, args=[chore, seconds], daemon=True).start()


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            chore()
        except Error:
            connection.close()  # the database is away, and the next round connects again
        except Exception:
            log.exception("A chore of the worker failed")
        time.sleep(seconds)
