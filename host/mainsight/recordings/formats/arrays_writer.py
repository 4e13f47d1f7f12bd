"""Writes an .npz file that needs no pickles, with its waveforms in flat memory."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike


def write_npz(
    path: Path,
    arrays: Mapping[str, ArrayLike],
    waveforms: Iterable[ArrayLike],
    shape: tuple[int, int],
) -> None:
    """The array named `waveforms` has this shape, and is written a row at a time."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        with archive.open("waveforms.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(
                member, {"descr": "<f4", "fortran_order": False, "shape": shape}
            )
            for row in waveforms:
                member.write(np.asarray(row, "<f4").tobytes())
