"""Prints how a model did, for `train` and `evaluate`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mainsight.cli import output

if TYPE_CHECKING:
    from mainsight.workflows.evaluate import Evaluation

_MOST_WARNINGS = 12


def print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        output.print_warning(warning)
    if len(warnings) > _MOST_WARNINGS:
        output.print_warning(f"and {len(warnings) - _MOST_WARNINGS} more.")


def print_confusion(result: "Evaluation") -> None:
    """With mixtures, the classes are scored in a table of their own."""
    columns = list(next(iter(result.confusion.values())))
    rows = {
        label: [label, *(n or "." for n in row.values())] for label, row in result.confusion.items()
    }
    marks = {
        name: [f"{score.recall:.1%}", "-" if score.precision is None else f"{score.precision:.1%}"]
        for name, score in result.classes.items()
    }
    if rows.keys() == marks.keys():
        heading = ["label \\ reported", *columns, "recall", "precision"]
        output.print_table(heading, [rows[label] + marks[label] for label in rows])
        return
    wrong = [
        (
            label,
            sum(row.values()),
            row[label],
            ", ".join(f"{n} {name}" for name, n in row.items() if n and name != label),
        )
        for label, row in result.confusion.items()
    ]
    output.print_table(["label", "cases", "right", "reported instead"], wrong)
    print()
    parts = [[name, result.classes[name].count, *mark] for name, mark in marks.items()]
    output.print_table(["part", "cases", "recall", "precision"], parts)


def accuracy_text(result: "Evaluation") -> str:
    text = f"{result.accuracy:.1%} ({result.count - len(result.mistakes)} of {result.count})"
    return f"{text}, with {result.left_out} more left out" if result.left_out else text
