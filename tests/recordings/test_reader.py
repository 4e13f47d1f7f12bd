import contextlib
import json
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat

import mainsight
from mainsight.errors import InputError
from mainsight.recordings.reader import find_recordings
from mainsight.recordings.recording import from_array
from mainsight.recordings.selection import choose_channels
from mainsight.recordings.survey import survey
from tests.recordings.saved import DIALECTS, RATE, comtrade, mains, save, sound, workbook, write


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_samples_and_rate_that_were_saved(tmp_path, dialect):
    samples = mains(0.5, (0.2, 0.6), (0.3, 1))
    recording = mainsight.read(*save(tmp_path, dialect, samples))
    (channel,) = choose_channels(recording)
    scale = 1000 if dialect.startswith(("wav", "flac")) else 1
    assert recording.rate == RATE
    np.testing.assert_allclose(channel.samples * scale, samples, atol=0.06)
    assert channel.samples.dtype == np.float64


def test_real_files_give_their_published_rate_length_and_values(shared):
    for name, expected in json.loads((shared / "formats/expected.json").read_bytes()).items():
        recording = mainsight.read(shared / "formats" / name)
        channel = recording.channels[expected.get("first_channel_index", 0)]
        assert [channel.name for channel in recording.channels] == expected["channel_names"], name
        assert channel.unit == expected["unit"] or name.endswith(".wav"), name
        first = np.array(expected["first3"], float)
        np.testing.assert_allclose(channel.samples[:3], first, rtol=1e-6, err_msg=name)
        if expected["sample_rate"] or "rate_segments" not in expected:
            rate = expected["sample_rate"]
            assert recording.rate == (rate and pytest.approx(rate, rel=1e-6)), name
            assert channel.length == expected["sample_count"], name
            missing = sum(np.isnan(channel.samples).sum() for channel in recording.channels)
            assert missing == expected.get("missing_values", 0), name
        else:
            duration_s = (channel.length - 1) / recording.rate
            assert duration_s == pytest.approx(expected["duration_s"], rel=1e-5), name


@pytest.mark.parametrize("dialect", ["wav 16", "flac", "comtrade binary", "npy rows", "bare index"])
def test_blocks_join_up_to_the_samples_each_time(tmp_path, dialect):
    (channel,) = choose_channels(mainsight.read(*save(tmp_path, dialect, mains(45))))
    for _ in range(2):
        blocks = list(channel.blocks(5, 280_000))
        assert len(blocks) > 2
        np.testing.assert_array_equal(np.concatenate(blocks), channel.samples[5:280_000])


@pytest.mark.parametrize(
    "dialect",
    [
        "wav 16",
        "flac",
        "comtrade float32",
        "comtrade 1991",
        "iso",
        "rigol",
        "npz",
        "mat",
        "npy rows",
        "workbook",
        "bare plotter",
    ],
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, dialect):
    path, _ = save(tmp_path, dialect, mains(0.06))
    whole, random = path.read_bytes(), np.random.default_rng(6)
    for trial in range(25):
        damaged = bytearray(whole[: random.integers(len(whole))] if trial % 5 == 0 else whole)
        for at in random.integers(min(300, len(damaged) + 1), size=2):
            damaged[at : at + 1] = random.choice([b"9", b",", b"\n", b'"', b"-", b"\xff"])
        path.write_bytes(damaged)
        with contextlib.suppress(InputError):
            assert survey(mainsight.read(path)).channels


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "time,voltage\n", "no column of numbers"),
        ("a.csv", "PK\3\4\0\0\0\0\1\2", "not a text file"),
        ("a.csv", "1.5," * 5000, "one row for each sample"),
        ("a.csv", "1.5," * 100_000, "one row for each sample"),
        ("a.ods", "PK", "export it as one of"),
        ("a.xlsx", "PK", "not an Excel workbook"),
        ("a.wav", "words", "cannot be read as a sound file"),
        ("a.npy", "words", "damaged"),
        ("a.npz", "words", "damaged"),
        ("a.mat", "words", "damaged"),
        ("a.mat", "MATLAB 7.3".ljust(124) + "\0\2IM", "-v7"),
        ("a.cff", "words", "CFG"),
        ("a.cfg", "words", r"a\.dat is missing"),
        ("a.dat", "1,0,5,6\n2,156,7,8\n", r"a\.cfg is missing"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_is_no_recording_is_refused_by_name(tmp_path, name, content, reason):
    with pytest.raises(InputError, match=f"{name}: .*{reason}"):
        mainsight.read(write(tmp_path / name, content))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.wav"):
        mainsight.read(tmp_path / "absent.wav")
    with pytest.raises(InputError, match="folder"):
        mainsight.read(tmp_path)


def test_a_file_without_a_rate_opens_and_asks_for_one_when_it_is_needed(tmp_path):
    recording = mainsight.read(save(tmp_path, "bare npy", mains())[0])
    assert recording.rate is None
    with pytest.raises(InputError, match="--rate"):
        survey(recording)


def test_the_files_own_rate_wins_with_a_warning(tmp_path):
    recording = mainsight.read(sound(tmp_path / "a.wav", mains()), rate=8000)
    assert recording.rate == RATE
    assert "8000 is not used" in recording.warnings[0]


def wav_claiming(path, size):
    data = bytearray(sound(path, mains()).read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, size)
    path.write_bytes(data)
    return path


def test_a_wav_cut_short_gives_both_counts(tmp_path):
    recording = mainsight.read(wav_claiming(tmp_path / "a.wav", 4 * RATE))
    assert recording.channels[0].length == RATE
    assert "declares 12800 samples and holds 6400" in recording.warnings[0]


def test_a_wav_written_to_a_pipe_is_read_to_its_end(tmp_path):
    assert mainsight.read(wav_claiming(tmp_path / "a.wav", 2**32 - 1)).channels[0].length == RATE


def test_headers_that_claim_billions_of_samples_are_refused(tmp_path):
    flac = bytearray(sound(tmp_path / "a.flac", mains()).read_bytes())
    flac[21] |= 0x0F  # the top of STREAMINFO's 36-bit sample count
    (tmp_path / "a.flac").write_bytes(flac)
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (9 * 10**9,)}
        np.lib.format.write_array_header_1_0(file, header)
    wav_claiming(tmp_path / "a.wav", 4 * 10**9)
    for name in ("a.flac", "a.npy", "a.wav"):
        with pytest.raises(InputError, match="damaged"):
            mainsight.read(tmp_path / name)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", samples=np.array([{}, {}]))
    with pytest.raises(InputError, match="file of numbers"):
        mainsight.read(tmp_path / "a.npz")


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_arrays_take_their_names_and_units_from_variables(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    samples = np.stack([mains(), mains() / 9])
    variables = {"x": samples, "dt": 1 / RATE, "names": ["L1", "load"], "units": ["V", "A"]}
    savemat(path, variables) if suffix == ".mat" else np.savez(path, **variables)
    recording = mainsight.read(path)
    assert [(c.name, c.unit) for c in recording.channels] == [("L1", "V"), ("load", "A")]
    assert recording.rate == RATE


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_a_stack_of_records_is_refused_with_its_shape(tmp_path, suffix):
    path, stack = tmp_path / f"a{suffix}", np.zeros((2, 3, 1600))
    np.save(path, stack) if suffix == ".npy" else np.savez(path, x=stack, t=np.arange(1600))
    with pytest.raises(InputError, match=r"shape \(2, 3, 1600\)"):
        mainsight.read(path)


def test_a_row_of_sums_beside_an_oscilloscopes_settings_is_no_sample(tmp_path):
    path, _ = save(tmp_path, "tektronix", mains(0.1))
    recording = mainsight.read(write(path, path.read_text() + "Total,,,31.95,0.4,\n"))
    assert (recording.channels[0].length, "last row" in recording.warnings[-1]) == (640, True)


def test_a_second_sheet_of_samples_is_named(tmp_path):
    rows = [["Va"], *([float(v)] for v in mains(0.1))]
    recording = mainsight.read(workbook(tmp_path / "a.xlsx", Before=rows[:200], After=rows))
    assert recording.channels[0].length == 640
    assert "'After' is read" in recording.warnings[0]
    assert "Before" in recording.warnings[0]


def test_a_serial_capture_may_begin_and_end_within_a_line_and_have_a_garbled_one(tmp_path):
    lines = [f"Va:{n % 7},Vb:{-(n % 7)}" for n in range(1, 41)]
    lines[0], lines[9], lines[-1] = "Vb:-1", "Va:1\ufffd,Vb:-3", "Va:5,Vb:"
    channels = mainsight.read(write(tmp_path / "a.txt", "\n".join(lines))).channels
    assert [channel.name for channel in channels] == ["Va", "Vb"]
    expected = np.arange(2.0, 40)
    np.testing.assert_array_equal(channels[1].samples, -(expected % 7))
    np.testing.assert_array_equal(
        channels[0].samples, np.where(expected == 10, np.nan, expected % 7)
    )


def test_the_columns_of_a_data_frame_keep_their_names():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"Va (kV)": mains(0.1), "Ia": mains(0.1)})

    def described(samples):
        return [(c.name, c.unit) for c in from_array(samples, RATE).channels]

    assert described(frame) == [("Va (kV)", "kV"), ("Ia", "")]
    assert described(frame["Ia"]) == [("Ia", "")]
    assert described(pandas.DataFrame(frame.to_numpy())) == [("ch1", ""), ("ch2", "")]


def test_a_folder_lists_each_recording_once_and_nothing_else(tmp_path):
    (tmp_path / "sag").mkdir()
    pair = comtrade(tmp_path / "sag/a.CFG", mains(0.1))
    wave = sound(tmp_path / "sag/b.wav", mains(0.1))
    for other in ("README.txt", "sag/._b.wav", "sag/a.hdr"):
        shutil.copy(wave, tmp_path / other)
    assert find_recordings(tmp_path) == [pair, wave]


def test_a_wav_is_surveyed_without_the_slow_imports(tmp_path):
    script = (
        "import sys, mainsight; from mainsight.recordings.survey import survey;"
        "survey(mainsight.read(sys.argv[1])); print(*sys.modules)"
    )
    path = sound(tmp_path / "a.wav", mains())
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "soundfile" in modules
    assert not {"scipy", "pandas", "charset_normalizer"} & set(modules)


@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_shorter_side_of_a_matrix_is_its_channels(tmp_path, width, order):
    rows = np.outer(np.arange(1, width + 1), mains(0.1))
    for matrix in (rows, rows.T):
        np.save(tmp_path / "a.npy", np.array(matrix, order=order))
        channels = mainsight.read(tmp_path / "a.npy").channels
        np.testing.assert_array_equal([channel.samples for channel in channels], rows)
