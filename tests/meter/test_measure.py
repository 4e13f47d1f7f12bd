"""`mainsight measure` and `mainsight.measure`."""

import csv
import json

import numpy as np
import pytest

import mainsight
from mainsight.errors import InputError
from tests.labelled import in_process
from tests.meter.supplies import PST_POINTS, clock, mains, rectangular

PEAK = 230 * 2**0.5
RATE = 12_800


def three_phases(time_s, hz=50, negative=0.0, sizes=None):
    turns = np.arange(3) * 2 * np.pi / 3
    phasors = np.exp(-1j * turns) + negative * np.exp(1j * (turns + 1))
    return PEAK * np.column_stack([abs(p) * mains(time_s, hz, sizes, np.angle(p)) for p in phasors])


@pytest.mark.parametrize("rate_hz", [6400, 7812.5, 10_000, 12_800, 44_100])
@pytest.mark.parametrize(("hz", "seconds"), [(49.5, 0.25), (50.5, 3), (60.6, 1)])
def test_harmonics_to_the_40th_survive_any_rate(rate_hz, hz, seconds):
    sizes = {2: 0.01, 5: 0.065, 11: 0.01, 23: 0.01, 39: 0.01, 40: 0.01}
    (row,) = mainsight.measure(PEAK * mains(clock(seconds, rate_hz), hz, sizes), rate_hz)
    assert [row.harmonics[order] for order in sizes] == pytest.approx(
        list(sizes.values()), rel=0.02
    )
    assert max(row.harmonics[order] for order in {0, *range(2, 41)} - set(sizes)) < 0.0005
    assert row.harmonics[1] == 1
    assert row.thd == pytest.approx(np.linalg.norm(list(sizes.values())), rel=0.005)
    assert row.frequency_hz == pytest.approx(hz, abs=0.002)
    assert (row.pst, row.unbalance, row.flagged) == (None, None, False)


def test_orders_past_a_recording_s_bandwidth_are_null():
    with pytest.warns(UserWarning, match="only to order 17"):
        (row,) = mainsight.measure(mains(clock(1, 2000), 50, {17: 0.02}), 2000)
    assert row.harmonics[17] == pytest.approx(0.02, rel=0.02)
    assert row.harmonics[18:] == [None] * 23


def test_dc_is_order_0_and_no_part_of_the_rms():
    (row,) = mainsight.measure(PEAK * mains(clock(1, RATE), 50.2) + 4.6, RATE, nominal=230)
    assert (row.harmonics[0], row.rms_pu) == pytest.approx((0.02, 1), abs=2e-4)


@pytest.mark.parametrize(
    ("volts", "hz", "lamp", "table"),
    [(230, 50, None, 50), (120, 60, None, 60), (120, 50, None, 60), (1, 50, 120, 60)],
)
def test_the_lamp_follows_the_voltage(volts, hz, lamp, table):
    time_s = clock(60, 4000)
    wave = volts * 2**0.5 * mains(time_s, hz) * rectangular(time_s, 110, PST_POINTS[table][110])
    with pytest.warns(UserWarning, match="only to order"):
        (row,) = mainsight.measure(wave, 4000, lamp=lamp)
    assert row.pst == pytest.approx(1, rel=0.02)


@pytest.mark.soak
@pytest.mark.parametrize("rate_hz", [6400, 10_000])
@pytest.mark.parametrize("line_hz", PST_POINTS)
def test_pst_is_within_2_percent_through_the_resampler(rate_hz, line_hz):
    time_s = clock(600, rate_hz)
    wave = mains(time_s, line_hz)
    for point in PST_POINTS[line_hz].items():
        (row,) = mainsight.measure(wave * rectangular(time_s, *point), rate_hz)
        assert row.pst == pytest.approx(1, rel=0.02), point


@pytest.mark.parametrize("rate_hz", [6400, 12_800])
@pytest.mark.parametrize("negative", [0, 0.01, 0.039])
def test_three_phases_share_their_unbalance(rate_hz, negative):
    volts = three_phases(clock(2.5, rate_hz), 49.6, negative, {5: 0.065})
    rows = mainsight.measure(volts, rate_hz, every=1)
    assert [(row.start_s, row.duration_s) for row in rows[::3]] == [(0, 1), (1, 1), (2, 0.5)]
    assert [row.unbalance for row in rows] == pytest.approx([negative] * 9, abs=0.0015)
    assert {row.rotation for row in rows} == {"forward"}
    swapped = mainsight.measure(volts[:, ::-1], rate_hz)[0]
    assert (swapped.unbalance, swapped.rotation) == (pytest.approx(negative, abs=0.0015), "reverse")


def test_three_channels_on_one_phase_have_no_unbalance():
    volts = PEAK * mains(clock(1, RATE), 50)[:, None] * [1, 0.95, 1.05]
    assert {row.unbalance for row in mainsight.measure(volts, RATE)} == {None}


def test_a_gap_in_one_phase_flags_its_rows_and_moves_nothing():
    volts = three_phases(clock(5, 10_000), negative=0.02)
    volts[15_003:30_011, 1] = np.nan
    with pytest.warns(UserWarning, match="gap"):
        rows = mainsight.measure(volts, 10_000, every=1)
    assert [row.flagged for row in rows[1::3]] == [False, True, True, True, False]
    assert not any(row.flagged for row in rows[::3])
    assert (rows[7].rms_pu, rows[7].thd, rows[6].unbalance) == (None, None, None)
    assert [row.unbalance for row in rows[9:]] == pytest.approx([0.02] * 6, abs=0.0005)


def test_what_one_interval_holds_stays_out_of_the_next():
    time_s = clock(4, RATE)
    fifth = 0.05 * np.sin(2 * np.pi * 5 * 49.7 * time_s) * (time_s < 2)
    level = np.where((time_s > 0.5) & (time_s < 0.8), 0.6, 1)
    first, second = mainsight.measure(PEAK * (mains(time_s, 49.7) + fifth) * level, RATE, every=2)
    assert (first.flags, second.flags) == (("sag",), ())
    assert first.rms_min_pu == pytest.approx(0.6, abs=0.005)
    assert second.harmonics[5] < 0.0005


def test_a_recorder_s_rail_is_flagged_where_it_is_reached():
    time_s = clock(3, RATE)
    wave = (mains(time_s, 50.1) * np.where(abs(time_s - 1.5) < 0.3, 1.5, 1)).clip(-1.2, 1.2)
    with pytest.warns(UserWarning, match="clipped"):
        rows = mainsight.measure(wave, RATE, every=1)
    assert [row.flags for row in rows] == [(), ("swell", "clipped"), ()]


@pytest.mark.parametrize(
    "given", [{"every": 0}, {"every": float("nan")}, {"every": 1e6}, {"lamp": 110}]
)
def test_a_bad_setting_is_refused(given):
    with pytest.raises(InputError, match=r"interval must be|lamp is"):
        mainsight.measure(mains(clock(1, RATE), 50), RATE, **given)


def test_a_pause_of_days_is_stepped_over_and_too_many_intervals_are_refused(tmp_path):
    time_s = np.append(clock(1, 6400), 2 * 86_400 + clock(1, 6400))
    path = tmp_path / "paused.csv"
    table = np.c_[time_s, PEAK * mains(time_s, 50)]
    np.savetxt(path, table, delimiter=",", header="time,Va", comments="")
    with pytest.warns(UserWarning, match="gap"):
        rows = mainsight.measure(path, every=86_400)
    assert [row.rms_pu is None for row in rows] == [False, True, False]
    with pytest.raises(InputError, match="longer --every"):
        mainsight.measure(path, every=0.2)


def test_the_command_gives_json_a_table_a_csv_file_and_a_plot(tmp_path, capsys):
    volts = three_phases(clock(2, RATE), negative=0.039, sizes={5: 0.065})
    path, sheet, image = (tmp_path / name for name in ("supply.npz", "out.csv", "out.png"))
    np.savez(path, **dict(zip(["Va", "Vb", "Vc"], volts.T, strict=True)), rate=RATE)
    in_process("measure", path, "--every", 1, "--json", "--csv", sheet, "--plot", image)
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["start_s"], row["channel"]) for row in rows] == [
        (start, name) for start in (0, 1) for name in ("Va", "Vb", "Vc")
    ]
    assert rows[0]["pst"] is None
    cells = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [float(row["h5"]) for row in cells] == [row["harmonics"][5] for row in rows]
    assert image.read_bytes().startswith(b"\x89PNG")
    in_process("measure", path)
    line = capsys.readouterr().out.splitlines()[-1]
    assert "h5 6.5" in line
    assert "3.90" in line


def healthy(shared):
    paths = sorted((shared / "recordings/healthy").glob("*.wav"))
    return [*paths[:-4:15], *paths[-4:]]


def test_real_recordings_agree_with_plain_numpy(shared):
    for path in healthy(shared):
        recording = mainsight.read(path)
        samples, rate_hz = recording.channels[0].samples, recording.rate_hz
        (row,) = mainsight.measure(recording, nominal=samples.std())
        # The power in a band around each order, under a window that keeps it there.
        windows = samples[: len(samples) // int(rate_hz) * int(rate_hz)].reshape(-1, int(rate_hz))
        power = (abs(np.fft.rfft(windows * np.blackman(windows.shape[1]))) ** 2).sum(0)
        hz = np.fft.rfftfreq(windows.shape[1], 1 / rate_hz)
        bands = np.array([power[abs(hz - h * row.frequency_hz) < 7.5].sum() for h in range(41)])
        ratios = np.sqrt(bands / bands[1])
        assert row.harmonics[3:14:2] == pytest.approx(ratios[3:14:2], rel=0.02, abs=2e-4), path
        assert row.thd == pytest.approx(np.linalg.norm(ratios[2:]), rel=0.02), path
        assert row.rms_pu == pytest.approx(1, abs=0.001), path


def test_real_recordings_agree_with_pqopen(shared):
    pytest.importorskip("pqopen", reason="the peer is in the bench extra")
    from tests.benchmarks.host_peers import measurements

    for path in healthy(shared):
        recording = mainsight.read(path)
        samples = recording.channels[0].samples
        volts = (samples - samples.mean()) * (230 / samples.std())
        theirs = measurements(volts[:, None], recording.rate_hz)
        (row,) = mainsight.measure(volts, recording.rate_hz, nominal=230)
        orders = np.sqrt(np.mean(theirs["U1_H_rms"] ** 2, axis=0))
        wanted = orders[3:10:2] / orders[1]
        assert row.harmonics[3:10:2] == pytest.approx(wanted, rel=0.03, abs=2e-4), path
        assert row.thd == pytest.approx(theirs["U1_THD"].mean() / 100, rel=0.03), path
        assert row.rms_pu == pytest.approx(theirs["U1_rms"].mean() / 230, abs=0.002), path
