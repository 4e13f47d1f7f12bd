import csv
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mainsight
from mainsight.errors import InputError
from mainsight.recordings.recording import Channel, Recording, array_channel, from_array
from mainsight.recordings.survey import survey
from tests.recordings.saved import RATE, VOLTS, mains


def noise(count, rms=1.0):
    return np.random.default_rng(count).normal(0, rms, count)


def one(samples, rate=RATE, **options):
    (found,) = survey(from_array(samples, rate), **options).channels
    return found


def phases(seconds, *steps):
    return [mains(seconds, *own, phase=-2.094 * at) for at, own in enumerate(steps)]


def named(**channels):
    return Recording(None, RATE, [array_channel(x, name, "V") for name, x in channels.items()])


@given(
    st.sampled_from([50, 60]),
    st.floats(0.94, 1.06),
    st.sampled_from([400, 1000, 4096, 12800, 44100]),
    st.sampled_from([0.1, 0.3, 3]),
    st.floats(0, 6.3),
)
def test_frequency_level_and_offset_are_measured(line_hz, ratio, rate, seconds, phase):
    samples = mains(seconds, rate=rate, hz=line_hz * ratio, phase=phase)
    found = survey(from_array(2048 + samples + noise(len(samples)), rate))
    (channel,) = found.channels
    assert found.line_hz == line_hz
    assert channel.frequency_hz == pytest.approx(line_hz * ratio, abs=0.1)
    assert channel.nominal == pytest.approx(VOLTS, rel=0.005)
    assert channel.offset == pytest.approx(2048, abs=2)
    assert (channel.doubt, channel.clipped, channel.gaps) == (None, False, [])


@pytest.mark.parametrize(("hz", "line_hz"), [(53, 50), (57, 60)])
@pytest.mark.parametrize("jump", [-0.8, 0.8])
def test_a_phase_jump_in_a_short_capture_does_not_change_the_line_frequency(hz, line_hz, jump):
    samples = np.r_[mains(0.12, hz=hz)[:350], mains(0.12, hz=hz, phase=0.3 + jump)[350:]]
    assert survey(from_array(samples, RATE)).line_hz == line_hz
    assert one(samples).frequency_hz == pytest.approx(hz, abs=0.1)


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("left", [0, 0.7])
def test_a_supply_lost_after_one_cycle_keeps_that_cycles_level_and_frequency(line_hz, left):
    samples = mains(0.2, (0.022, left), hz=line_hz)
    samples[141:] = (left * mains(0.2, hz=40) * np.linspace(1, 0.3, 1280))[141:]
    found = survey(from_array(samples, RATE))
    assert found.line_hz == line_hz
    assert found.channels[0].nominal == pytest.approx(VOLTS, rel=0.03)


RECORDS = {
    "mostly a sag": (0.2, (0.04, 0.6)),
    "mostly a shallow sag": (1, (0.1, 0.88), (0.9, 1)),
    "mostly an outage": (3, (0.1, 0)),
    "mostly a swell": (1, (0.1, 1.5), (0.9, 1)),
    "ends in a swell": (0.2, (0.05, 1.3)),
    "ends in a long swell": (4, (1, 1.5)),
    "recovers to a little less": (2, (0.1, 0.5), (0.2, 0.94)),
    "under a cycle before a sag": (0.12, (0.013, 0.5)),
    "under half a cycle before a sag": (0.2, (0.004, 0.7), (0.1, 1)),
    "starts in a deep sag": (0.2, (0, 0.3), (0.13, 1)),
    "starts in a sag": (0.2, (0, 0.7), (0.06, 1)),
    "starts in a shallow sag": (2, (0, 0.85), (0.3, 1)),
    "starts in a swell": (8, (0, 1.2), (0.2, 1)),
    "starts dead": (4, (0, 0), (3.8, 1)),
    "log that starts in a sag": (30, (0, 0.8), (1, 1)),
    "log that starts in a swell": (30, (0, 1.5), (0.5, 1)),
    "log that is mostly an outage": (30, (2, 0)),
    "log that is mostly a sag": (30, (2, 0.8), (28, 1)),
    "log that starts in a long deep sag": (30, (0, 0.3), (20, 1)),
    "overvoltage past 2 pu": (1, (0.3, 2.5), (0.4, 1)),
    "log that ends in a long sag": (30, (8, 0.8)),
}


@pytest.mark.parametrize("record", RECORDS)
def test_the_nominal_level_is_not_the_events(record):
    samples = mains(*RECORDS[record])
    assert one(samples + noise(len(samples))).nominal == pytest.approx(VOLTS, rel=0.01)


def test_a_record_that_ends_at_another_level_is_in_doubt_and_one_that_returns_is_not():
    assert "another level" in one(mains(0.2, (0.05, 1.3))).doubt
    assert one(mains(0.3, (0.05, 1.3), (0.15, 1))).doubt is None


def test_a_standard_voltage_settles_which_level_is_nominal():
    for steps in ([(0, 0.8), (0.05, 1)], [(0.05, 1.5)], [(0, 1.3), (0.1, 1)]):
        (found,) = survey(named(V=mains(0.2, *steps))).channels
        assert found.nominal == pytest.approx(VOLTS, rel=1e-4)


@pytest.mark.parametrize(
    "steps",
    [
        ([(0.05, 0.2)], [(0.05, 1.7)], [(0.05, 1.7)]),
        ([(0, 0.3), (0.1, 1)], [(0, 1.5), (0.1, 1)], [(0, 1.5), (0.1, 1)]),
        ([(0, 0.8), (0.05, 1)],) * 3,
        ([], [(0, 0)], []),
        ([], [], [(0, 0.01)]),
    ],
    ids=["earth fault starts", "earth fault ends", "all start low", "dead", "only hum"],
)
def test_sibling_phases_are_evidence_even_for_one_named_channel(steps):
    recording = from_array(phases(0.2, *steps), RATE)
    levels = [found.nominal for found in survey(recording).channels]
    levels += [survey(recording, [f"ch{n}"]).channels[0].nominal for n in (1, 2, 3)]
    assert levels == pytest.approx([VOLTS] * 6, rel=0.01)


@pytest.mark.parametrize("seconds", [1, 20])
@given(hz=st.floats(5, 24), depth=st.floats(0.02, 0.15), phase=st.floats(0, 6.3))
def test_flicker_gives_its_mean_level(seconds, hz, depth, phase):
    envelope = 1 + depth * mains(seconds, rate=1000, hz=hz, phase=phase, rms=0.5**0.5)
    found = one(envelope * mains(seconds, rate=1000), 1000)
    assert found.nominal == pytest.approx(VOLTS, rel=0.01)


@pytest.mark.parametrize("seconds", [2, 30])
def test_slow_drift_gives_its_mean_level(seconds):
    samples = mains(seconds) * np.linspace(0.93, 1.07, seconds * RATE)
    assert one(samples).nominal == pytest.approx(VOLTS, rel=0.01)


def test_real_recordings_give_the_level_of_their_first_cycles_and_are_not_clipped(shared):
    with (shared / "recordings/index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["nominal_rms"]]
    for row in rows:
        found = survey(mainsight.read(shared / "recordings" / row["file"]), [row["channel"]])
        assert found.line_hz == int(row["line_hz"]), row
        assert found.channels[0].nominal == pytest.approx(float(row["nominal_rms"]), rel=0.04), row
        assert not found.channels[0].clipped, row


@pytest.mark.parametrize(
    ("samples", "sides"),
    [
        (np.round(3200 + 3 * mains()).clip(0, 4095), (False, True)),
        (mains().clip(-250, 250), (True, True)),
        (mains(1, (0.4, 1.5), (0.5, 1)).clip(-450, 450), (True, True)),
        ((mains() / 315).clip(-1, 1), (True, True)),
        (mains().clip(-300, 300), (False, False)),
        (np.round(mains() / 8), (False, False)),
        (np.round(mains().clip(-300, 300) / 4), (False, False)),
    ],
    ids=["one rail", "deep", "in a swell", "full scale", "flat top", "coarse", "coarse flat top"],
)
def test_a_rail_is_clipping_and_a_flat_top_is_not(samples, sides):
    found = one(samples)
    assert (found.clipped_low, found.clipped_high) == sides
    assert (found.lowest, found.highest) == (samples.min(), samples.max())


def test_missing_samples_are_gaps_and_do_not_lower_the_level():
    samples = mains(45)
    gaps = [range(9000), range(130_000, 270_000), range(280_000, 280_001)]
    for gap in gaps:
        samples[gap.start : gap.stop] = np.nan
    found = one(samples)
    assert (found.gaps, found.nominal) == (gaps, pytest.approx(VOLTS))


@pytest.mark.parametrize(
    ("samples", "rate", "reason"),
    [
        (np.zeros(RATE), RATE, "every sample is 0"),
        (noise(RATE), RATE, "no mains"),
        (noise(400), 400, "no mains"),
        (noise(RATE).cumsum(), RATE, "no mains"),
        (mains(hz=440), RATE, "no mains"),
        (mains(hz=100), RATE, "tone is at 100 Hz"),
        (mains(hz=35), RATE, r"tone is at 3[45]"),
        (mains() > 0, RATE, "real numbers"),
        (5.0 * (mains() > 0), RATE, "no mains"),
        (np.full(RATE, np.nan), RATE, "all are missing"),
        (mains(0.03), RATE, "too short"),
        ([], RATE, "too short"),
        (mains(rate=250), 250, "too slow"),
        (np.r_[mains(0.5), np.inf], RATE, r"inf at sample 3200 \(0\.5000 s\)"),
        (mains(), 0, "above 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_judged_is_refused_with_the_reason(samples, rate, reason):
    with pytest.raises(InputError, match=reason):
        one(samples, rate)


def test_a_dead_line_is_accepted_given_its_level_and_frequency_but_loud_noise_is_not():
    assert one(noise(RATE), nominal=VOLTS, line_hz=60).frequency_hz is None
    with pytest.raises(InputError, match=r"no mains.*give --nominal and --line-hz"):
        one(noise(RATE), nominal=VOLTS)
    with pytest.raises(InputError, match=r"no mains.*larger than its fundamental"):
        one(noise(RATE, 200), nominal=VOLTS, line_hz=60)


def test_the_wrong_line_frequency_is_refused():
    with pytest.raises(InputError, match="holds 50 Hz mains"):
        one(mains(), line_hz=60)


@pytest.mark.parametrize("other", [np.zeros(RATE), noise(RATE), mains() / 500])
@pytest.mark.parametrize("nominal", [None, VOLTS])
def test_an_unused_input_is_left_out_with_a_warning(other, nominal):
    found = survey(from_array([other, mains()], RATE), nominal=nominal, line_hz=50)
    assert [channel.channel.name for channel in found.channels] == ["ch2"]
    assert "ch1" in found.warnings[0]


def test_named_dead_phases_are_kept_and_a_spare_set_is_not():
    dead, hum = noise(RATE, 0.01), mains() / 1e4
    found = survey(named(Va=mains(), Vb=dead, Vc=hum, Ua=hum, Ub=dead, Uc=hum))
    levels = {c.channel.name: round(c.nominal) for c in found.channels}
    assert levels == {"Va": 230, "Vb": 230, "Vc": 230}


def test_a_long_log_is_surveyed_in_bounded_memory():
    second = np.tile(mains(rate=400), 330)
    channel = Channel("v", "", 400 * 86_400, lambda a, b: second[a % 400 :][: b - a])
    tracemalloc.start()
    (found,) = survey(Recording(None, 400, [channel])).channels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.nominal == pytest.approx(VOLTS)
    assert peak < 30e6  # one value for each cycle would take 35 MB
