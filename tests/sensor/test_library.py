"""The cache of builds for this computer."""

import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace

from mainsight.codegen.library import library_sources
from mainsight.folders import data_folder
from mainsight.model.file import choose_model
from mainsight.model.rules import network_of
from mainsight.sensor import library
from mainsight.sensor.host import quantise
from mainsight.signals.tour import tour
from mainsight.toolchain import compiler
from mainsight.toolchain.compiler import Compiler
from tests.tools import command, run

MODEL = choose_model(None, 50)


@pytest.fixture
def sag(tmp_path):
    soundfile.write(tmp_path / "sag.wav", tour(12800, 50, ("sag",)) / 2, 12800)
    return tmp_path / "sag.wav"


def test_two_first_runs_at_once_agree_and_the_next_needs_no_generator(sag, tmp_path):
    env = os.environ | {"MAINSIGHT_CACHE": str(tmp_path / "cache")}
    both = [
        subprocess.Popen(command("classify", sag), env=env, stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    first, second = (process.communicate()[0] for process in both)
    warm = run("classify", sag, env=env | {"PYTHONPROFILEIMPORTTIME": "1"})

    assert first == second == warm.stdout and "1 disturbance" in first
    imported = {line.rpartition("|")[2].strip() for line in warm.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"jinja2", "pycparser", "scipy", "joblib"}


def test_a_build_is_reused_only_for_the_same_model_and_sources(tmp_path, monkeypatch):
    asked = []

    def build(sources, model_hash):
        asked.append(sources)
        return built

    def builds_after_loading(model):
        library.sensor_file(model)
        return len(asked)

    built = library._build(library_sources(MODEL), Compiler.ZIG)
    for name in ("c_core", "codegen"):
        shutil.copytree(data_folder(name), tmp_path / name)
    monkeypatch.setenv("MAINSIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "data_folder", lambda name: tmp_path / name)
    monkeypatch.setattr(library, "_build_sensor", build)

    assert (builds_after_loading(MODEL), builds_after_loading(MODEL)) == (1, 1)
    fewer = replace(MODEL.networks[0], neurons=MODEL.networks[0].neurons[1:])
    assert builds_after_loading(MODEL.with_networks(fewer)) == 2
    edited = "c_core/sensor/mainsight.h", "c_core/host/bridge.c", "codegen/kernels/new.c.j2"
    for count, name in enumerate(edited, 3):
        (tmp_path / name).write_text("changed")
        assert builds_after_loading(MODEL) == count
    monkeypatch.setattr(library, "_GENERATOR", "changed")
    assert builds_after_loading(MODEL) == 6


def test_codes_are_rounded_down_and_held_within_the_rails():
    samples = np.append(np.random.default_rng(0).normal(0, 1.5, 10_001), [1e30, -1e30])[::-1]
    expected = np.floor(np.clip(samples * 1000.1 + 2048.5, 0, 4095))
    assert np.array_equal(quantise(MODEL, samples, 1000.1, 2048.5), expected)


@pytest.mark.skipif(not compiler.IS_LINUX_64, reason="only ELF object files are joined")
def test_a_new_class_compiles_again_only_what_numbers_the_classes(monkeypatch):
    def with_class(name):
        old = MODEL.networks[0]
        neurons = [*old.neurons, replace(old.neurons[0], label=name)]
        return MODEL.with_networks(network_of(old.group, old.inputs, neurons, old.rules))

    def build(sources, *arguments):
        if "mainsight_cycles.c" in sources:
            cores.append(compiler.build(sources, *arguments))
        return compiler.build(sources, *arguments)

    cores = []
    monkeypatch.setattr(library, "build", build)
    for model in MODEL, with_class("arc"), with_class("welder"):
        library._build_sensor(library_sources(model), model.hash)
    assert len(cores) == 3 and len(set(cores)) == 1
