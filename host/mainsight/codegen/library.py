"""The C sources of the sensor: the hand-written core, and the kernels generated for a model."""

from collections.abc import Container

from mainsight.codegen.templates import render_folder
from mainsight.folders import data_folder, read_folder
from mainsight.model import features
from mainsight.model.design import Design
from mainsight.model.model import Model
from mainsight.model.network import COORDINATE_LIMIT, GAIN_BITS, GROUPS, Network
from mainsight.model.rest import rest_of
from mainsight.model.sizes import residual_gain, residual_shift, sizes_of
from mainsight.model.stages import optional_parts, stages_of


def library_sources(model: Model) -> dict[str, str]:
    """File name to text. The files need nothing else."""
    parts = optional_parts(model)

    def used(catalogue: Container[str]) -> list[str]:
        return [name for name in model.features if name in catalogue]

    kernels = render_folder(
        "kernels",
        model=model,
        design=model.design,
        filter=model.filter,
        sections=[(section, model.filter.shifts(section)) for section in model.filter.sections],
        cumulant=model.cumulant,
        residual_shift=residual_shift(model),
        residual_gain=residual_gain(model),
        sizes=sizes_of(model.design),
        stages=stages_of(model),
        parts=parts,
        meanings=features.FEATURES,
        cycle_features=used(features.CYCLE_FEATURES),
        burst_features=used(features.BURST_FEATURES),
        swing_features=used(features.SWING_FEATURES),
        window_features=used({"thd", *features.WHOLE_WINDOW_FEATURES}),
        rest=rest_of(model),
        networks={group: model.network(group) for group in GROUPS},
        rows={network.group: _rows(model, network) for network in model.networks},
        most_inputs=max(-(-len(network.inputs) // 2) * 2 for network in model.networks),
        class_name_bytes=len("".join(model.classes).encode()),
        gain_bits=GAIN_BITS,
        coordinate_limit=COORDINATE_LIMIT,
    )
    core = read_folder(data_folder("c_core") / "sensor")
    return (
        {name: text for name, text in core.items() if parts["handmade"] or "handmade" not in name}
        | kernels
        | adc_sources(model.design)
    )


def adc_sources(design: Design) -> dict[str, str]:
    """What the sensor and the meter share."""
    return render_folder("adc", design=design)


def _rows(model: Model, network: Network) -> list[list[int]]:
    """The neurons as mainsight_classifier.c lays them out."""
    padding = (0,) * (len(network.inputs) % 2)
    return [
        [
            *(weight + COORDINATE_LIMIT for weight in neuron.weights + padding),
            model.classes.index(neuron.label),
            *divmod(neuron.reach, 1 << 16),
        ]
        for neuron in network.neurons
    ]
