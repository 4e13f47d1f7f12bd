"""Shares many pieces of work among the cores.

Threads start at once and suit long recordings, whose time goes in C. Short ones spend theirs in
Python, so they need processes, and those take about a second of CPU to start.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mainsight.interrupts import ignoring_interrupts
from mainsight.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MANY = 1000
"""So many recordings are taken to be short ones."""

WORTH_PROCESSES_S = 3.0
"""Work that one core finishes sooner than this does not repay starting processes."""

_TRIAL_S = 0.1  # long enough that what is imported on first use does not set the pace

# Items given to each worker at a time, so that results do not pile up unread.
_THREAD_ROUND, _PROCESS_ROUND = 2, 200


def on_every_core(
    items: Sequence[Item],
    in_thread: Callable[[Item, Progress], Result],
    in_process: Callable[[Item], Result] | None,
    progress: Progress,
) -> Iterator[Result]:
    """The result for each item, in order. Without `in_process`, only threads are used."""
    workers = os.cpu_count() or 1
    if not in_process or workers == 1 or len(items) < MANY:
        yield from _in_threads(items, in_thread, workers, progress)
        return
    for done, result in enumerate(_alone_or_in_processes(items, in_process, workers), 1):
        yield result
        progress(done / len(items))


def _in_threads(
    items: Sequence[Item],
    work: Callable[[Item, Progress], Result],
    workers: int,
    progress: Progress,
) -> Iterator[Result]:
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
            for batch in _rounds(items, _THREAD_ROUND * workers):
                yield from list(pool.map(watched, batch))
        finally:
            stopping = True


def _alone_or_in_processes(
    items: Sequence[Item], work: Callable[[Item], Result], workers: int
) -> Iterator[Result]:
    """Works alone, until the pace shows that the rest is worth processes."""
    yield work(items[0])  # what it builds, each process would otherwise build for itself
    spent_s = 0.0
    for done in range(1, len(items)):
        if spent_s > _TRIAL_S and spent_s / done * (len(items) - done) > WORTH_PROCESSES_S:
            yield from _in_processes(items[done:], work, workers)
            return
        began_s = time.process_time()
        result = work(items[done])
        spent_s += time.process_time() - began_s
        yield result


def _in_processes(
    items: Sequence[Item], work: Callable[[Item], Result], workers: int
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    with ignoring_interrupts():
        starting = Parallel(n_jobs=-1, return_as="generator")([delayed(int)()])
    list(starting)
    with Parallel(n_jobs=-1) as pool:
        for batch in _rounds(items, _PROCESS_ROUND * workers):
            yield from pool(delayed(work)(item) for item in batch)


def _rounds(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[first : first + size] for first in range(0, len(items), size))
