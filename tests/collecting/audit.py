"""Compares a store with what a rig's ADC saw."""

from collections import Counter

import numpy as np
import pytest

from mainsight.store.filters import Filter
from mainsight.store.store import Store
from mainsight.store.timeline import intervals
from tests.collecting.rig import RATE_HZ, SAG_START_S


def audit(path, rig):
    """Checks the rule for a rig that played only sags, and returns the totals."""
    totals = Counter()
    with Store(path) as store:
        assert store.database.value("PRAGMA integrity_check") == "ok"
        history = intervals(store)
        for device, boot, heard in list(
            store.database.rows("SELECT device, boot, heard FROM boots")
        ):
            if boot not in rig.played:
                continue
            sags = rig.sag_seconds(boot)
            events = [e for e in store.events(Filter(device=device)) if e.boot == boot]
            assert len({int(event.start_s) for event in events}) == len(events)
            for event in events:
                _check(store, event, rig, sags, totals)
            gaps = [gap for gap in history if gap.boot == boot and not gap.watching]
            stored = sum(event.number is not None for event in events)
            counted = sum(gap.lost_events for gap in gaps)
            assert rig.acknowledged.get(boot, 0) <= stored + counted == heard <= len(sags)
            assert not gaps[-1].count_known
            totals.update(boots=1, stored=stored, counted=counted)
        assert store.lost_events() == totals["counted"]
    return totals


def _check(store, event, rig, sags, totals):
    second = sags[event.number - 1] if event.number else int(event.start_s)
    assert second in sags
    assert event.type == "sag"
    assert event.start_s + 0.1 == pytest.approx(second + SAG_START_S, abs=0.021)
    pieces = store.waveforms(event.id)
    for piece in pieces:
        assert np.array_equal(
            piece.codes, rig.codes(event.boot, piece.first_sample, len(piece.codes))
        )
        assert piece.start_s < event.start_s < piece.start_s + len(piece.codes) / RATE_HZ
    totals.update(waveforms=bool(pieces))
