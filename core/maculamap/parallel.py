"""Work ahead on other threads, with bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Given = TypeVar("Given")
Result = TypeVar("Result")

MAX_THREADS = 16
AHEAD = 4
"""How many results may wait, for each thread."""


def in_order(
    job: Callable[[Given], Result], inputs: Iterable[Given], threads: int
) -> Generator[Result, None, None]:
    """Map a job over inputs on threads, prefetching a few results. They come in order.

    An executor's own `map` would start every job at once, and keep all their results.
    """
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for given in inputs:
            waiting.append(pool.submit(job, given))
            if len(waiting) > AHEAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def on_all_cores(job: Callable[[Given], Result], inputs: Iterable[Given]) -> Iterator[Result]:
    return in_order(job, inputs, min(os.cpu_count() or 1, MAX_THREADS))
