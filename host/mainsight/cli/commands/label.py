from typing import TYPE_CHECKING, Annotated

import typer

from mainsight.cli import event_filter as by
from mainsight.errors import InputError, MainsightError
from mainsight.wording import counted

if TYPE_CHECKING:
    from mainsight.store.filter_options import Filters

PANEL = "Events"


@by.with_filters
def label(
    store: by.StoreFile,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LABEL] [ID...]", help="The label, then ids or ranges like 15-20."),
    ] = None,
    *,
    filters: "Filters",
    every: Annotated[bool, typer.Option("--all", help="Every event in the store.")] = False,
    clear: Annotated[
        bool, typer.Option("--clear", help="Take your label away. Give no LABEL.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last labelling.")] = False,
) -> None:
    """Give events a label of your own, to train on.

    The board's class and the run's label are kept beside it.

    \b
    Examples:
      mainsight label site.db "motor start" 12 15-20
      mainsight label site.db welder --type unknown --since 2h
      mainsight label site.db --undo
    """
    from mainsight.store.filter_options import filter_of
    from mainsight.store.filters import EVENTS
    from mainsight.store.labels import set_label, undo_label
    from mainsight.store.store import Store

    ids = list(words or ())
    text = ids.pop(0) if ids and not clear else None
    chosen = filter_of(filters, by.parse_ids(ids) if ids else None)
    if undo and (words or clear or every or chosen != EVENTS):
        raise InputError("--undo takes back the whole last labelling. Give it only the store.")
    if not undo and text is None and not clear:
        raise InputError("Give a label, or --clear, or --undo.")
    if not undo and chosen == EVENTS and not every:
        raise InputError("Say which events: give their ids, a filter such as --type, or --all.")

    with Store(store) as opened:
        if undo:
            if (edit := undo_label(opened)) is None:
                raise MainsightError(f"{store} has no labelling to undo.")
            print(f"Restored the labels of {counted(edit.count, 'event')}.")
            return
        for event_id in by.parse_ids([word for word in ids if word.isdecimal()]):
            opened.event(event_id)  # a mistyped id is an error; a range may have holes
        if not opened.count(chosen):
            raise InputError("No event matches. To see what there is, run mainsight events.")
        edit = set_label(opened, chosen, text)
    done = "Cleared the label of {}" if clear else "Labelled {}"
    print(done.format(counted(edit.count, "event")) + (f' "{edit.label}".' if edit.label else "."))
