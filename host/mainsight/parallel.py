"""Shares many pieces of work among the cores.

Threads start at once and suit long recordings, whose time goes in C. Short ones spend theirs in
Python, so they need processes, and those take about a second to start.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mainsight.interrupts import ignoring_interrupts
from mainsight.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_PROCESSES = 1000
"""A short recording takes 2 to 4 ms, so it needs about this many to repay starting processes."""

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
    if in_process and workers > 1 and len(items) >= WORTH_PROCESSES:
        return _in_processes(items, in_process, workers, progress)
    return _in_threads(items, in_thread, workers, progress)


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


def _in_processes(
    items: Sequence[Item], work: Callable[[Item], Result], workers: int, progress: Progress
) -> Iterator[Result]:
    from joblib import Parallel, delayed

    with ignoring_interrupts():
        starting = Parallel(n_jobs=-1, return_as="generator")([delayed(int)()])
    yield work(items[0])  # what it builds, each process would otherwise build for itself
    list(starting)
    done = 1
    with Parallel(n_jobs=-1) as pool:
        for batch in _rounds(items[1:], _PROCESS_ROUND * workers):
            yield from pool(delayed(work)(item) for item in batch)
            done += len(batch)
            progress(done / len(items))


def _rounds(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[first : first + size] for first in range(0, len(items), size))
