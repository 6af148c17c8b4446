import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for (done, total). The bar appears on standard error at its first call."""
    bars: list[tqdm] = []
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if not bars:
                bars.append(
                    stack.enter_context(tqdm(desc=label, total=total, mininterval=0.2 if sys.stderr.isatty() else 5))
                )
            bars[0].update(done - bars[0].n)

        yield update
