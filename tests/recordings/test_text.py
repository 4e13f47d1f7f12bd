import numpy as np
import pytest

import mainsight
from mainsight.errors import InputError
from tests.recordings.saved import BEGAN, RATE, mains, save, table, write


def with_cell(path, cell, row, heading="t,v\n"):
    lines = [f"{i / RATE:.7f},{cell if i == row else v}" for i, v in enumerate(mains(0.1))]
    return write(path, heading + "\n".join(lines))


@pytest.mark.parametrize("row", [0, 300, 639])
@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#N/A", "#DIV/0!", "-", "null"])
def test_a_cell_marked_as_missing_is_missing(tmp_path, cell, row):
    (channel,) = mainsight.read(with_cell(tmp_path / "a.csv", cell, row)).channels
    assert (channel.name, channel.length) == ("v", 640)
    assert np.flatnonzero(np.isnan(channel.samples)).tolist() == [row]


@pytest.mark.parametrize("row", [0, 2, 300])
def test_a_word_among_the_samples_is_an_error_that_says_where(tmp_path, row):
    with pytest.raises(InputError, match=f"line {row + 2} has 'OVER'"):
        mainsight.read(with_cell(tmp_path / "a.csv", "OVER", row))


def test_a_repeated_heading_and_a_comment_are_skipped_with_a_warning(tmp_path):
    path = with_cell(tmp_path / "a.csv", "1\nt,v\n# paused", 300)
    recording = mainsight.read(path)
    assert recording.channels[0].length == 640
    assert recording.warnings == ("lines that are not samples were skipped: 303, 304",)


def test_blank_lines_in_a_lone_column_are_missing_samples_but_not_at_the_end(tmp_path):
    (channel,) = mainsight.read(write(tmp_path / "a.csv", "v\n1.5\n\n\n\n2.5\n\n\n\n\n")).channels
    np.testing.assert_array_equal(channel.samples, [1.5, np.nan, np.nan, np.nan, 2.5])


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234.5", "-950.0", "-12,000.0"],
        ["1.234,5", "-950,0", "-12.000"],
        ["1 234,5", "\N{MINUS SIGN}950", "-12\N{NO-BREAK SPACE}000"],
        ["1'234.5", "(950)", "12'000-"],
    ],
)
def test_thousands_marks_and_minus_signs(tmp_path, cells):
    rows = "".join(f'{i};"{cell}"\n' for i, cell in enumerate(cells * 4))
    (channel,) = mainsight.read(write(tmp_path / "a.csv", "n;v\n" + rows)).channels
    assert channel.samples.tolist() == [1234.5, -950, -12000] * 4


def test_two_columns_of_codes_are_not_one_with_a_decimal_comma(tmp_path):
    codes = np.round(2048 + mains(0.1))
    recording = mainsight.read(table(tmp_path / "a.csv", "", "{v:.0f},{v:.0f}", codes))
    np.testing.assert_array_equal([c.samples for c in recording.channels], [codes, codes])


def test_a_quickly_sampled_voltage_is_not_taken_for_the_time(tmp_path):
    samples = mains(0.02, rate=1e6, phase=-0.3)
    recording = mainsight.read(table(tmp_path / "a.csv", "", "{v:.4f},{v:.4f}", samples), 1e6)
    assert len(recording.channels) == 2


@pytest.mark.parametrize(
    "title",
    ["Sample rate,6400", "# fs = 6400 Hz", "Sampling frequency (kHz): 6.4", "dt: 156.25 us",
     "Sample Interval,1.5625e-4", "Microseconds_Per_Sample,156.25", "rate_hz=6400"],
)  # fmt: skip
def test_the_rate_is_found_in_a_title(tmp_path, title):
    recording = mainsight.read(table(tmp_path / "a.csv", f"{title}\n", "{i},{v:.2f}", mains(0.1)))
    assert (recording.rate, [c.name for c in recording.channels]) == (RATE, ["ch1"])


def test_names_keep_their_units_and_a_phase_letter_is_no_unit(tmp_path):
    heading = "t/ms,U [kV],V_A,V(out),Voltage (A),Load (A)\n"
    recording = mainsight.read(table(tmp_path / "a.csv", heading, "{ms}" + ",{v}" * 5, mains(0.1)))
    assert [c.name for c in recording.channels] == heading.strip().split(",")[1:]
    assert [c.unit for c in recording.channels] == ["kV", "", "", "", "A"]


@pytest.mark.parametrize("dialect", ["iso", "us dates", "date and time", "spaced date"])
def test_date_times_give_the_start(tmp_path, dialect):
    start = mainsight.read(save(tmp_path, dialect, mains(0.1))[0]).start
    assert start.replace(tzinfo=None) == BEGAN


@pytest.mark.parametrize("second", ["02/02/2024", "01/03/2024"])
def test_a_doubtful_date_gives_no_start_and_still_crosses_midnight(tmp_path, second):
    def edit(text):
        return text.replace("14/03/2024", "01/02/2024").replace("15/03/2024", second)

    path = table(tmp_path / "a.csv", "", "{d:%d/%m/%Y %H:%M:%S.%f},{v}", mains(0.5), edit=edit)
    recording = mainsight.read(path)
    assert (recording.start, recording.rate, recording.channels[0].length) == (None, RATE, 3200)


def test_a_file_of_many_blocks_is_read_whole_with_progress(tmp_path):
    samples, reports = mains(8), []
    path = table(tmp_path / "a.csv", "t;v\n", "{t:.7f};{v:.3f}", samples, end="\r\n")
    recording = mainsight.read(path, progress=reports.append)
    np.testing.assert_allclose(recording.channels[0].samples, samples, atol=1e-3)
    assert len(reports) > 1
    assert reports[-1] == 1


@pytest.mark.parametrize("dialect", ["seconds", "micros", "iso", "bare column", "bare index"])
def test_a_long_run_of_empty_cells_near_the_start_does_not_hide_the_column(tmp_path, dialect):
    samples = mains(0.5)
    samples[500:2500] = np.nan
    path, rate = save(tmp_path, dialect, samples)
    path.write_text(path.read_text().replace("nan", ""))
    np.testing.assert_allclose(mainsight.read(path, rate).channels[0].samples, samples, atol=0.01)


@pytest.mark.parametrize("cell", ["OVER", "?", "0..0", "0:00"])
@pytest.mark.parametrize("units", ["", "s,V,A\n"])
def test_a_spoilt_first_time_is_reported_and_the_names_are_kept(tmp_path, cell, units):
    heading = f"Time,Va,Ia\n{units}{cell},1.5,2.5\n"
    recording = mainsight.read(table(tmp_path / "a.csv", heading, "{t:.7f},{v},{v}", mains(0.1)))
    assert [channel.name for channel in recording.channels] == ["Va", "Ia"]
    assert recording.warnings == (f"lines that are not samples were skipped: {2 + bool(units)}",)


@pytest.mark.parametrize(
    "heading",
    [
        '"TOA5","site"\n"TIMESTAMP","Line","Load"\n"TS","V","A"\n"","Smp","Smp"\n',
        '"VERT_UNITS","S","V","A"\n"SIGNAL","X-Axis","Line","Load"\n"DATA"\n',
        "Time,Line,Load\ns,V,A\nData\n",
    ],
)
def test_names_and_units_are_found_above_a_loggers_further_rows(tmp_path, heading):
    recording = mainsight.read(table(tmp_path / "a.csv", heading, "{t:.7f},{v},{v}", mains(0.1)))
    assert [(c.name, c.unit) for c in recording.channels] == [("Line", "V"), ("Load", "A")]
    assert (recording.rate, recording.warnings) == (RATE, ())


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "#VALUE!"])
def test_a_missing_first_time_is_reported(tmp_path, cell):
    path = table(tmp_path / "a.csv", f"Time,Va\n{cell},1.5\n", "{t:.7f},{v}", mains(0.1))
    assert mainsight.read(path).warnings == (
        "line 2 has no time, so the recording starts after it.",
    )
