"""Work on many photos in processes of their own, within a budget of memory."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from navcore.errors import InputError

MEMORY_BUDGET = 1_500_000_000


def in_processes[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], memory: int
) -> Iterator[Result | InputError]:
    """Each item's result in order, or the error that names it as bad. `memory` is the most bytes that one takes.

    If a process dies, the rest are done one at a time, so only an item that kills a process by itself is given up.
    """
    done, workers = 0, max(1, min(len(items), os.process_cpu_count() or 1, MEMORY_BUDGET // memory))
    while done < len(items):
        # Spawned rather than forked: a fork would share this process's database connection.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
        try:
            for result in pool.map(partial(_attempt, work), items[done:]):
                done += 1
                yield result
        except BrokenProcessPool:
            if workers == 1:
                done += 1
                yield InputError(f"{items[done - 1]}: the process that read it died, probably for lack of memory")
            workers = 1
        finally:
            pool.shutdown(cancel_futures=True)


def _attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | InputError:
    try:
        return work(item)
    except InputError as error:
        return error
    except MemoryError:
        return InputError(f"{item}: there is not enough memory to read it")
