"""Mains waveforms, and the ways in which instruments and people save them."""

from datetime import datetime, timedelta

import numpy as np
import openpyxl
import soundfile
from scipy.io import savemat

RATE = 6400
VOLTS = 230.0
BEGAN = datetime(2024, 3, 14, 23, 59, 59, 750000)  # so that records cross midnight


def mains(seconds=1.0, *steps, rate=RATE, hz=50.0, phase=0.3, rms=VOLTS):
    """A sine whose level, in pu, changes at each (time, level) of `steps`."""
    time = np.arange(round(seconds * rate)) / rate
    level = np.ones_like(time)
    for at, value in steps:
        level[time >= at] = value
    return rms * np.sqrt(2) * level * np.sin(2 * np.pi * hz * time + phase)


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def table(path, heading, row, samples, *, rate=RATE, encoding="utf-8", end="\n", edit=str):
    """`row` is a format with the index i, time t, ms and us, date-time d, and value v."""
    lines = (
        row.format(i=i, t=t, ms=t * 1e3, us=t * 1e6, d=BEGAN + timedelta(seconds=t), v=v)
        for i, v in enumerate(samples)
        for t in [i / rate]
    )
    return write(path, (heading + edit("\n".join(lines)) + "\n").replace("\n", end), encoding)


def comtrade(
    path,
    samples,
    form="ASCII",
    *,
    year="1999",
    rates=None,
    stamps=None,
    numbers=None,
    name="Va",
    unit="V",
    ratio="1,1,P",
    limit=32767,
    encoding="ascii",
    edit=str,
):
    """One current, one voltage and one status channel, as a .cff or a pair. NaN is missing."""
    count = len(samples)
    rates = rates or [(RATE, count)]
    stamps = np.arange(count) * 1e6 / RATE if stamps is None else stamps
    numbers = np.arange(count) + 1 if numbers is None else numbers
    ratios = "" if year == "1991" else f",{ratio}"
    config = [
        "Station,Relay" + ("" if year == "1991" else f",{year}"),
        "3,2A,1D",
        f"1,Ia,A,,A,1,0,0,-32767,32767{ratios}",
        f"2,{name},A,,{unit},0.02,1.0,0,{-limit},{limit}{ratios}",
        "1,Trip,0" if year == "1991" else "1,Trip,,,0",
        "50",
        str(len(rates) if rates[0][0] else 0),
        *(f"{rate},{end}" for rate, end in rates),
        *["03/14/24,23:59:59.750000" if year == "1991" else "14/03/2024,23:59:59.750000"] * 2,
        form,
        *([] if year == "1991" else ["1"]),
    ]
    text = edit("\r\n".join(config) + "\r\n").encode(encoding)
    missing = {"ASCII": 99999, "BINARY": -(2**15), "BINARY32": -(2**31), "FLOAT32": np.nan}[form]
    raw = np.nan_to_num(np.round((np.asarray(samples) - 1) / 0.02), nan=missing)
    if form == "ASCII":
        rows = zip(numbers, stamps, raw, strict=True)
        data = "".join(
            f"{n},{t:.0f},7,{v:.0f},0\r\n".replace("nan", "") for n, t, v in rows
        ).encode()
    else:
        kind = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}[form]
        rows = np.zeros(count, f"<u4,<u4,{kind},{kind},<u2")
        rows["f0"], rows["f1"], rows["f2"], rows["f3"] = numbers, np.round(stamps), 7, raw
        data = rows.tobytes()
    if path.suffix == ".cff":
        mark = f"--- file type: INF ---\r\n--- file type: DAT {form}: {len(data)} ---\r\n".encode()
        path.write_bytes(b"--- file type: CFG ---\r\n" + text + mark + data)
    else:
        path.write_bytes(text)
        path.with_suffix(".DAT" if path.suffix.isupper() else ".dat").write_bytes(data)
    return path


def sound(path, samples, subtype="PCM_16", rate=RATE):
    """Full scale is 1000 V."""
    soundfile.write(path, np.asarray(samples) / 1000, rate, subtype)
    return path


def _commas(text):
    return text.replace(".", ",")


def _text(heading, row, suffix=".csv", **options):
    return suffix, lambda path, samples: table(path, heading, row, samples, **options)


def _comtrade(suffix, *form, **options):
    return suffix, lambda path, samples: comtrade(path, samples, *form, **options)


def _time(samples):
    return np.arange(len(samples)) / RATE


def _tektronix(path, samples):
    side = [f"Record Length,{len(samples)}", "Source,CH1", "Vertical Units,V", "Probe Atten,10"]
    side += [","] * len(samples)
    write(path, "".join(f"{side[i]},,{i / RATE:.9f},{v:.2f},\n" for i, v in enumerate(samples)))


def _siglent(path, samples):
    side = [f"Record Length,{len(samples)}", f"Sample Interval,CH1:{1 / RATE:.9f}"]
    side += ["Vertical Units,CH1:V", "Vertical Scale,CH1:100", *[","] * len(samples)]
    rows = [
        "Source,CH1",
        "Second,Volt",
        *(f"{i / RATE:.9f},{v:.2f}" for i, v in enumerate(samples)),
    ]
    write(path, "".join(f"{left},,{row}\n" for left, row in zip(side, rows, strict=False)))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def _workbook(path, samples):
    rows = [["Press shop"], [], ["Time (s)", "U (V)", "I (A)"]]
    rows += [[i / RATE, float(v), 1.5] for i, v in enumerate(samples)]
    workbook(path, Notes=[["Taken by", "night shift"]], Data=rows)


def _dated_workbook(path, samples):
    rows = ([BEGAN + timedelta(seconds=i / RATE), float(v)] for i, v in enumerate(samples))
    workbook(path, Log=[["When", "Va"], *rows])


# Each has a suffix and a function that saves one voltage. Those named "bare" give no rate.
DIALECTS = {
    "wav 16": (".wav", sound),
    "wav 24": (".WAV", lambda path, samples: sound(path, samples, "PCM_24")),
    "wav float": (".wav", lambda path, samples: sound(path, samples, "FLOAT")),
    "flac": (".flac", sound),
    "comtrade 1991": _comtrade(".cfg", year="1991"),
    "comtrade binary": _comtrade(".CFG", "BINARY"),
    "comtrade binary32": _comtrade(".cfg", "BINARY32", year="2013"),
    "comtrade float32": _comtrade(".cff", "FLOAT32", year="2013"),
    "comtrade ascii cff": _comtrade(".cff", year="2013"),
    "comtrade gbk": _comtrade(".cfg", name="母线电压_Ua", encoding="gbk"),
    "comtrade stamps": (".cfg", lambda p, x: comtrade(p, x, "BINARY", rates=[(0, len(x))])),
    "seconds": _text("Time (s),Voltage (V)\n", "{t:.8f},{v:.3f}"),
    "no heading": _text("", "{t:.6e} {v:.6e}", ".txt"),
    "six digits": _text("t,v\n", "{t:g},{v:g}"),
    "savetxt": _text("# time voltage\n", "{t:.18e} {v:.18e}", ".dat"),
    "aligned": _text("  Time (s)    Mains voltage (V)\n", "{t:12.7f} {v:12.3f}", ".txt"),
    "german": _text("Zeit;Spannung\n(ms);(V)\n\n", "{ms:.5f};{v:.2f}", edit=_commas, end="\r\n"),
    "windows": _text("Zeit [µs];Spannung Ü [V]\n", "{us:.2f};{v:.2f}", encoding="cp1252"),
    "unicode text": _text("Time (µs)\tV\n", "{us:.0f}\t{v:.2f}", ".txt", encoding="utf-16"),
    "excel": _text("sep=;\nSite 4;;\n;;\ntime_ms;U;\n", "{ms:.4f};{v:.2f};", encoding="utf-8-sig"),
    "quoted commas": _text(
        '"t","U"\n', '"{t:.7f}"|"{v:.2f}"', edit=lambda s: _commas(s).replace("|", ",")
    ),
    "old mac": _text("time|volts\n", "{t:.7f}|{v:.2f}", end="\r"),
    "rounded to ms": _text("Time (s),Va\n", "{t:.3f},{v:.2f}"),
    "rounded to 0.1 ms": _text("Time (ms),Va\n", "{ms:.1f},{v:.2f}"),
    "ms unstated": _text("time,voltage\n", "{ms:.4f},{v:.2f}"),
    "micros": _text("", "{us:.0f},{v:.2f}"),
    "epoch": _text("timestamp,voltage\n", "171000000{t:.6f},{v:.2f}"),
    "iso": _text("timestamp,voltage\n", "{d:%Y-%m-%dT%H:%M:%S.%f}+01:00,{v:.2f}"),
    "us dates": _text("When,Va\n", "{d:%m/%d/%Y %I:%M:%S.%f %p},{v:.2f}"),
    "date and time": _text("Datum;Zeit;U\n", "{d:%d.%m.%Y};{d:%H:%M:%S,%f};{v:.2f}"),
    "spaced date": _text("", "{d:%Y-%m-%d %H:%M:%S.%f} {v:.2f}", ".txt"),
    "colon fraction": _text("Time,Va\n", "{d:%H:%M:%S:%f},{v:.2f}"),
    "elapsed": _text("Time,Va\n", "0 days 00:00:0{t:.6f},{v:.2f}"),
    "serial monitor": _text("", "{d:%H:%M:%S.%f} -> {v:.2f}", ".txt"),
    "r": _text('"time" "v"\n', '"{i}" {t} {v}', ".txt"),
    "rohde": _text("in s,C1 in V,C2 in A\n", "{t:.6E},{v:.4E},{v:.4E}"),
    "units above": _text("Vertical Units,V,A\nLabel,,\nTIME,CH1,CH2\n", "{t:e},{v:.2f},{v:.1f}"),
    "minutes only": _text("Time,Va\n", "{d:%M:%S.%f},{v:.2f}"),
    "pandas": _text(",time,voltage,current\n", "{i},{t},{v},1.5"),
    "time last": _text("voltage,status,time\n", "{v:.2f},ok,{t:.7f}"),
    "units in cells": _text("t,u\n", "{ms:.4f} ms,{v:.2f} V"),
    "rigol": _text(f"X,CH1,Start,Increment,\nSequence,Volt,-0.1,{1 / RATE:e}\n", "{i},{v:.3e},"),
    "tektronix": (".csv", _tektronix),
    "siglent": (".csv", _siglent),
    "workbook": (".xlsx", _workbook),
    "dated workbook": (".xlsx", _dated_workbook),
    "bare plotter": _text("", "Voltage:{v:.2f}", ".txt", end="\r\n"),
    "bare plotter pairs": _text("ready\n", "Ia:1.5,Va:{v:.2f}", ".txt"),
    "bare plotter spaces": _text("", "Current: 2 A Voltage: {v:.2f} V", ".txt"),
    "bare plotter lines": _text("", ">Ia:1.5\n>Va:{v:.2f}", ".txt"),
    "plotter with rate": _text(f"Sample rate: {RATE}\n", "{d:%H:%M:%S}.000 -> V={v:.2f}", ".txt"),
    "yokogawa": _text(
        f'"Model","DLM"\n"TraceName","CH1"\n"VUnit","V"\n"HResolution",{1 / RATE:E}\n'
        '"Time","12:00"\n',
        ",{v:.3E}",
    ),
    "labview": _text(
        f"LabVIEW Measurement\t\nY_Unit_Label\tVolts\t\nX0\t0.0\t\nDelta_X\t{1 / RATE:.6f}\t\n"
        "***End_of_Header***\t\t\nX_Value\tVoltage\tComment\n",
        "{t:.6f}\t{v:.6f}",
        ".lvm",
    ),
    "rate in title": _text(f"# Sample rate: {RATE / 1000} kHz\nvoltage\n", "{v:.2f}"),
    "footer": _text("t,v\n", "{t:.7f},{v:.2f}", edit=lambda s: s + "\n\nMean,0.02\nEnd of data"),
    "newest first": _text("t,v\n", "{t:.7f},{v:.2f}", edit=lambda s: "\n".join(s.split()[::-1])),
    "bare column": _text("", "{v:.2f}", ".txt"),
    "bare decimal commas": _text("Spannung\n", "{v:.2f}", edit=_commas),
    "bare index": _text("n,v\n", "{i},{v:.2f}"),
    "bare pandas": _text(",0\n", "{i},{v:.2f}"),
    "bare npy": (".npy", np.save),
    "bare npy row": (".npy", lambda path, x: np.save(path, x[None].astype(">f4"))),
    "npy with time": (".npy", lambda path, x: np.save(path, np.stack([_time(x), x], axis=1))),
    "npy rows": (".npy", lambda path, x: np.save(path, np.stack([_time(x), x]))),
    "npy records": (
        ".npy",
        lambda path, x: np.save(path, np.rec.fromarrays([x, _time(x)], names="v,t")),
    ),
    "npz": (".npz", lambda path, x: np.savez_compressed(path, samples=x, rate=RATE)),
    "mat": (".mat", lambda path, x: savemat(path, {"Va": x, "Ia": x / 9, "Fs": RATE})),
    "mat struct": (".mat", lambda p, x: savemat(p, {"out": {"time": _time(x), "v": x[:, None]}})),
}


def save(folder, dialect, samples):
    """The file, and the rate that a user must give for it."""
    suffix, saver = DIALECTS[dialect]
    path = folder / f"{dialect}{suffix}"
    saver(path, samples)
    return path, RATE if dialect.startswith("bare") else None
