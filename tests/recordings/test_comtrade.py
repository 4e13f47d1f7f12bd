import numpy as np
import pytest

import mainsight
from mainsight.errors import InputError
from mainsight.recordings.survey import survey
from tests.recordings.saved import BEGAN, RATE, comtrade, mains

FORMS = ["ASCII", "BINARY", "BINARY32", "FLOAT32"]


def voltage(path):
    return mainsight.read(path).channels[1].samples


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("declared", "held"), [(5, 3), (3, 5)])
def test_pitfall_23_both_counts_are_reported_and_no_sample_is_invented(
    tmp_path, form, declared, held
):
    samples = [101, 103, 105, 107, 109][:held]
    path = comtrade(tmp_path / "a.cfg", samples, form, rates=[(RATE, declared)])
    assert f"declares {declared} samples and holds {held}" in mainsight.read(path).warnings[0]
    np.testing.assert_allclose(voltage(path), samples)


@pytest.mark.parametrize("form", ["ASCII", "BINARY"])
def test_pitfall_24_files_padded_with_end_of_file_bytes_load(tmp_path, form):
    path = comtrade(tmp_path / "a.cfg", mains(0.1), form)
    for file in (path, path.with_suffix(".dat")):
        file.write_bytes(file.read_bytes() + b"\x1a" * 100)
    np.testing.assert_allclose(voltage(path), mains(0.1), atol=0.011)
    assert not mainsight.read(path).warnings


def test_pitfall_24_an_empty_timestamp_column_loads(tmp_path):
    path = comtrade(tmp_path / "a.cfg", mains(0.1), stamps=np.full(640, np.nan))
    assert b"1,,7," in path.with_suffix(".dat").read_bytes()
    np.testing.assert_allclose(voltage(path), mains(0.1), atol=0.011)


def test_pitfall_24_a_time_with_one_digit_of_seconds_loads(tmp_path):
    path = comtrade(
        tmp_path / "a.cfg", [1], edit=lambda s: s.replace("23:59:59.750000", "00:00:1.5")
    )
    assert str(mainsight.read(path).start) == "2024-03-14 00:00:01.500000"


@pytest.mark.parametrize("year", ["1991", "1999", "2013"])
def test_each_revision_has_its_own_order_of_day_and_month(tmp_path, year):
    recording = mainsight.read(comtrade(tmp_path / "a.cfg", mains(0.1), year=year))
    assert (recording.start, recording.line_hz) == (BEGAN, 50)


@pytest.mark.parametrize("date", ["09/44/2025,1:2:3", ",", "dd/mm/yyyy,hh:mm:ss", ""])
def test_a_bad_date_does_not_block_the_samples(tmp_path, date):
    path = comtrade(
        tmp_path / "a.cfg", [3, 5], edit=lambda s: s.replace("14/03/2024,23:59:59.750000", date)
    )
    assert mainsight.read(path).start is None
    np.testing.assert_allclose(voltage(path), [3, 5])


def test_either_file_of_a_pair_opens_it_in_any_letter_case(tmp_path):
    path = comtrade(tmp_path / "a.cfg", [3, 5], "BINARY")
    data = path.with_suffix(".dat").rename(tmp_path / "A.Dat")
    np.testing.assert_allclose([voltage(path), voltage(data)], [[3, 5], [3, 5]])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Напряжение фазы Ua", "cp1251"), ("Напряжение фазы Ua", "cp866"), ("220kV母线电压", "gbk"),
     ("Tensão na estação", "latin1"), ("Bus 1, phase A", "ascii"), ("Spannung Süd", "utf-16")],
)  # fmt: skip
def test_names_keep_their_letters(tmp_path, name, encoding):
    path = comtrade(tmp_path / "a.cfg", [3, 5], name=name, encoding=encoding)
    assert mainsight.read(path).channels[1].name == name


@pytest.mark.parametrize("limit", [32767, 99999])
@pytest.mark.parametrize("form", FORMS)
def test_missing_samples_are_gaps(tmp_path, form, limit):
    samples = mains(0.5)
    samples[1000:1500] = np.nan
    (found,) = survey(
        mainsight.read(comtrade(tmp_path / "a.cfg", samples, form, limit=limit))
    ).channels
    assert found.gaps == [range(1000, 1500)]


def test_a_wave_that_reaches_the_missing_mark_within_its_range_is_not_missing(tmp_path):
    samples = mains(0.2, rms=600).clip(1 - 0.02 * 32768, 650)
    path = comtrade(tmp_path / "a.cfg", samples, "BINARY", limit=32768)
    np.testing.assert_allclose(voltage(path), samples, atol=0.011)


def test_rows_lost_from_the_data_are_a_gap(tmp_path):
    kept = np.r_[:1000, 1400:3200]
    path = comtrade(tmp_path / "a.cfg", mains(0.5)[kept], rates=[(RATE, 3200)], numbers=kept + 1)
    assert np.flatnonzero(np.isnan(voltage(path))).tolist() == list(range(1000, 1400))


@pytest.mark.parametrize("declared", [True, False])
def test_several_rates_become_the_fastest_and_slow_parts_are_gaps(tmp_path, declared):
    kept = np.r_[:640, 643:1280:4, 1407:2560:128, 2560:3200]
    rates = [(6400, 640), (1600, 800), (50, 810), (6400, 1450)] if declared else [(0, 1450)]
    path = comtrade(tmp_path / "a.cfg", mains(0.5)[kept], rates=rates, stamps=kept * 1e6 / RATE)
    expected = mains(0.5)
    expected[1280:2560] = np.nan
    assert mainsight.read(path).rate == RATE
    np.testing.assert_allclose(voltage(path), expected, atol=0.3)


@pytest.mark.parametrize("first_slow", [1603, 1600], ids=["by the standard", "one step late"])
def test_the_timestamps_say_when_a_new_rate_begins(tmp_path, first_slow):
    kept = np.r_[:1600, first_slow:3200:4]
    rates = [(6400, 1600), (1600, 2000)]
    path = comtrade(tmp_path / "a.cfg", mains(0.5)[kept], rates=rates, stamps=kept * 1e6 / RATE)
    np.testing.assert_allclose(voltage(path)[:3190], mains(0.5)[:3190], atol=0.3)


@pytest.mark.parametrize(("line", "hz"), [("", None), (" ", None), ("0", None), ("50 Hz", 50)])
def test_the_line_frequency_may_be_blank(tmp_path, line, hz):
    path = comtrade(tmp_path / "a.cfg", [3, 5], edit=lambda s: s.replace("\n50\r", f"\n{line}\r"))
    recording = mainsight.read(path)
    assert (recording.line_hz, recording.rate) == (hz, RATE)


@pytest.mark.parametrize("year", ["1991", "1999"])
def test_ffff_is_missing_in_1991_unless_the_wave_passes_through_it(tmp_path, year):
    minus_one = 1 - 0.02
    samples = mains(0.5, (0.3, 0), phase=0)
    samples[1920:] = minus_one + 0.02 * np.random.default_rng(0).integers(-1, 2, 1280)
    samples[np.r_[64, 300, 1000:1200]] = minus_one  # the first is at a zero crossing
    lost = np.isnan(voltage(comtrade(tmp_path / "a.cfg", samples, "BINARY", year=year)))
    assert np.flatnonzero(lost).tolist() == ([300, *range(1000, 1200)] if year == "1991" else [])


@pytest.mark.parametrize(
    ("unit", "ratio", "shown", "rated"),
    [
        ("V", "110000,100,S", "V secondary", 100),
        ("kV", "110000,100,P", "kV", 110),
        ("kV", "110,0.1,p", "kV", 110),
        ("V", "1200,1,s", "V secondary", None),
        ("kV", "110,100,P", "kV", None),
        ("V(sec)", "1,1,P", "V(sec)", None),
        ("V/kV", "1,1,S", "V/kV secondary", None),
    ],
)
def test_secondary_values_and_ratings_are_known_as_such(tmp_path, unit, ratio, shown, rated):
    path = comtrade(tmp_path / "a.cfg", mains(0.2), unit=unit, ratio=ratio)
    (found,) = survey(mainsight.read(path)).channels
    assert (found.channel.unit, found.channel.shown_unit) == (unit, shown)
    assert found.channel.rated == (rated and pytest.approx(rated))


def test_rates_that_follow_the_line_frequency_leave_the_samples_alone(tmp_path):
    path = comtrade(tmp_path / "a.cfg", mains(0.2), rates=[(6390, 640), (6410, 1280)])
    assert mainsight.read(path).rate == pytest.approx(6400, abs=0.1)
    np.testing.assert_allclose(voltage(path), mains(0.2), atol=0.011)


def test_captures_joined_in_one_record_are_judged_apart(tmp_path):
    stamps = np.r_[:640, 9000:9640] * 1e6 / RATE
    path = comtrade(
        tmp_path / "a.cfg", mains(0.2), rates=[(RATE, 640), (RATE, 1280)], stamps=stamps
    )
    assert survey(mainsight.read(path)).channels[0].stretches == [range(640), range(640, 1280)]


@pytest.mark.parametrize("form", ["ASCII", "BINARY"])
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("6400,640", "6400,4000000000", "claims 4,000,000,000 samples"),
        ("3,2A,1D", "2000000001,2000000000A,1D", "claims 2,000,000,000 channels"),
        ("3,2A,1D", "2000000002,2A,2000000000D", "status channels"),
        ("50\r\n1\r\n", "50\r\n3000000000\r\n", "sample rates"),
        ("0.02", "two", "line 4 "),
        ("0.02,1.0", "0,02,1,0", "decimal commas"),
        ("3,2A,1D", "3,1A,1D", "line 5 "),
        ("3,2A,1D", "6,5A,1D" + "\r\n1,Ib,B,,A,1,0,0,0,1" * 3, "belong together"),
    ],
)
def test_a_wrong_configuration_is_refused_with_the_cause(tmp_path, form, old, new, reason):
    path = comtrade(tmp_path / "a.cfg", mains(0.1), form, edit=lambda s: s.replace(old, new))
    with pytest.raises(InputError, match=reason):
        mainsight.read(path)


def test_data_saved_again_by_a_spreadsheet_load(tmp_path):
    data = comtrade(tmp_path / "a.cfg", [3, 5]).with_suffix(".dat")
    data.write_text(data.read_text().replace(",", ";") + ";;;;\n")
    np.testing.assert_allclose(voltage(data), [3, 5])
