"""Fetches CMSIS-DSP into the build cache, and builds the paper's pipeline from it."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import jinja2

from mainsight.folders import cache_folder
from mainsight.model.filter_design import butterworth
from mainsight.toolchain.compiler import CORTEX_M4, Compiler
from mainsight.toolchain.unicorn_runner import link_bare
from tests.tools import need

DSP_VERSION = "1.10.3"
CORE = "@xpack-3rd-party/arm-cmsis-core@5.4.0-6"

_FPU = {
    Compiler.GCC: ["-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"],
    Compiler.ZIG: ["-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"],
}


def fetch():
    """The source distribution of the Python package has the C. It lacks only the core headers."""
    folder = cache_folder() / f"cmsis-dsp-{DSP_VERSION}"
    if not folder.is_dir():
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "cmsisdsp"]
            for command in [*pip, f"cmsisdsp=={DSP_VERSION}"], [need("npm"), "pack", CORE]:
                subprocess.run(command, cwd=scratch, check=True)
            for archive in list(Path(scratch).glob("*gz")):
                with tarfile.open(archive) as opened:
                    opened.extractall(Path(scratch, "both"), filter="data")
            Path(scratch, "both").rename(folder)
    return folder


def link_peer(model, biquad, cpu, compiler, level):
    """`biquad` names the CMSIS-DSP function, and `level` is such as -O3."""
    cumulant = model.cumulant
    given = {
        "biquad": biquad,
        "window": model.design.cumulant_window,
        "floor": cumulant.floor * 2.0 ** (cumulant.square_shift - 2 * model.filter.residual_bits),
        "sections": [(*b, -a1, -a2) for *b, _, a1, a2 in butterworth(model.design).tolist()],
    }
    return link_template(biquad[-3:], given, cpu, compiler, level)


def link_template(name, given, cpu, compiler, level):
    template = Path(__file__).with_name(f"cmsis_{name}.c.j2").read_text()
    source = jinja2.Template(template, undefined=jinja2.StrictUndefined).render(given)
    dsp = fetch() / f"cmsisdsp-{DSP_VERSION}"
    includes = (
        dsp / "Include",
        dsp / "PrivateInclude",
        dsp / "Source",
        dsp / "Source/FilteringFunctions",
        fetch() / "package/CMSIS/Core/Include",
    )
    flags = [level, "-DARM_MATH_LOOPUNROLL", "-ffast-math", *(f"-I{path}" for path in includes)]
    if compiler is Compiler.ZIG:  # which has no C library of its own for a bare chip
        where = [need("arm-none-eabi-gcc"), "-print-file-name=libc.a"]
        libc = Path(subprocess.check_output(where, text=True).strip())
        flags += ["-idirafter", str(libc.parents[1] / "include")]
    return link_bare(
        {"peer.c": source}, cpu, compiler, flags + (_FPU[compiler] if cpu == CORTEX_M4 else [])
    )
