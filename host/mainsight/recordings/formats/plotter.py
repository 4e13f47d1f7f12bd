"""What a sketch prints for a serial plotter, in which each value has its label: `Va:512,Vb:498`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

_PAIR = re.compile(
    r"([^\W\d][^:=,;\t]*?) *[:=] *([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?|nan)(?: ?[mk]?[VA]\b(?! *[:=]))?"
    r"(?=[\s,;]|$)"
)
_LONGEST = 1000  # characters in a line
_STAMP = re.compile(r"([\d:.]+) -> ")  # the serial monitor's time of arrival


def labels_of(lines: list[str]) -> list[str]:
    """The labels in the first lines of a file, in order; none if it is not of this kind."""
    later = [line for line in lines[len(lines) // 2 :][:60] if line.strip()]
    bare = [line[found.end() :] if (found := _STAMP.match(line)) else line for line in later]
    pure = [
        line for line in bare if len(line) < _LONGEST and not _PAIR.sub("", line).strip(" \t,;>")
    ]
    counts = Counter(label for line in pure for label, _ in _PAIR.findall(line))
    labels = [label for label, count in counts.items() if count > max(counts.values()) / 2]
    if 2 * len(pure) <= len(later) or max(counts.values()) < 3:
        return []
    # The fullest line gives the order, for a capture may begin within the first.
    each = ([label for label, _ in _PAIR.findall(line[:_LONGEST])] for line in lines[:200])
    fullest = sorted(each, key=len, reverse=True)
    return list(dict.fromkeys(label for label in chain(*fullest) if label in labels))


def rows(lines: Iterable[str], labels: list[str]) -> Iterator[list[str]]:
    """A table with a heading. The values of one sample may share a line, or have one each.

    The monitor's times are left out: they tell when a batch of lines arrived, not when it was
    sampled. A line that the link garbled is a missing sample.
    """
    row: dict[str, str] = {}
    begun, shortest = False, _LONGEST
    for line in lines:
        pairs = [pair for pair in _PAIR.findall(line[:_LONGEST]) if pair[0] in labels]
        if not (begun or pairs):
            yield [_STAMP.sub("", line.strip())]  # it may give the rate
            continue
        if not begun:
            if pairs[0][0] != labels[0]:
                continue
            begun = True
            yield labels
        if not line.endswith("\n") and len(line) < shortest:
            break  # the capture stopped within a number
        shortest = min(shortest, len(line.rstrip("\n"))) if pairs else shortest
        if not pairs and any(label in line for label in labels):
            pairs = [(next(label for label in labels if label in line), "nan")]
        for label, value in pairs:
            if any(later in row for later in labels[labels.index(label) :]):
                yield [row.get(name, "nan") for name in labels]
                row = {}
            row[label] = value
    if len(row) == len(labels):
        yield [row[name] for name in labels]
