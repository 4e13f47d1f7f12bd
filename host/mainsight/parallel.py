"""Shares many pieces of work among the cores.

Threads start at once and suit long recordings, whose time goes in C. Short ones spend theirs in
Python, so they need processes, and those take about a second to start.
"""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mainsight.interrupts import ignoring_interrupts
from mainsight.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_PROCESSES_S = 2.0  # of work left
_LONG_S = 2.0  # for one piece; a process could not report its progress
_ROUND_S = 2.0  # of work given to processes at a time, so that results do not pile up unread


def on_every_core(
    items: Sequence[Item],
    in_thread: Callable[[Item, Progress], Result],
    in_process: Callable[[Item], Result] | None,
    progress: Progress,
) -> Iterator[Result]:
    """The result for each item, in order. Without `in_process`, only threads are used."""
    workers = os.cpu_count() or 1
    done = 0
    for results, each_s in _in_threads(items, in_thread, workers, progress):
        yield from results
        done += len(results)
        # The first round also pays for imports and for the compiler, so it is not believed.
        worth = done > len(results) and each_s * (len(items) - done) > _WORTH_PROCESSES_S
        if in_process and workers > 1 and worth and each_s < _LONG_S:
            break
    else:
        return
    step = max(4 * workers, int(_ROUND_S / each_s))
    for count, result in enumerate(_in_processes(items[done:], in_process, step), done + 1):
        progress(count / len(items))
        yield result


def _in_threads(
    items: Sequence[Item],
    work: Callable[[Item, Progress], Result],
    workers: int,
    progress: Progress,
) -> Generator[tuple[list[Result], float]]:
    """The results of a few items at a time, and the mean time that one took."""
    total, stopping = 0.0, False

    def watched(item: Item) -> Result:
        own = 0.0

        def report(fraction: float) -> None:
            nonlocal own, total
            if stopping:
                raise KeyboardInterrupt
            total, own = total + fraction - own, fraction
            progress(total / len(items))

        result = work(item, report)
        report(1)
        return result

    with ThreadPoolExecutor(workers) as pool:
        try:
            for first in range(0, len(items), 2 * workers):
                began_s = time.perf_counter()
                results = list(pool.map(watched, items[first : first + 2 * workers]))
                yield results, (time.perf_counter() - began_s) / len(results)
        finally:
            stopping = True


def _in_processes(
    items: Sequence[Item], work: Callable[[Item], Result], step: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    with ignoring_interrupts():
        starting = Parallel(n_jobs=-1, return_as="generator")([delayed(int)()])
    list(starting)
    with Parallel(n_jobs=-1) as pool:
        for first in range(0, len(items), step):
            yield from pool(delayed(work)(item) for item in items[first : first + step])
