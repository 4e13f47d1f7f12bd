import pytest
from msgspec.structs import replace

from mainsight.errors import InputError
from mainsight.model.file import choose_model, load_model, save_model
from tests.verification.models import SMALL


@pytest.fixture
def saved(tmp_path):
    save_model(SMALL, tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_model_survives_being_saved_again_on_windows(saved):
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    assert load_model(saved) == SMALL


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"k1": 14735', '"k1": 14736', "does not match its hash"),
        ('"k1": 14735', '"k1": -1', "is damaged"),
        ('"version": 2', '"version": 3', "Upgrade mainsight"),
        ("mainsight-model", "other", "is not a model file"),
        ("\n}\n", "", "is cut short"),
    ],
)
def test_a_changed_file_is_refused_by_name(saved, old, new, reason):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"model\.json.*{reason}"):
        load_model(saved)


def test_the_hash_covers_every_part():
    shape = SMALL.network("shape")
    rule, *rules = shape.rules
    changed = [
        replace(SMALL, design=replace(SMALL.design, corner_hz=151)),
        replace(SMALL, filter=replace(SMALL.filter, gain=1)),
        replace(SMALL, cumulant=replace(SMALL.cumulant, floor=5000)),
        SMALL.with_networks(replace(shape, neurons=shape.neurons[::-1])),
        SMALL.with_networks(replace(shape, hold_cycles=7)),
        *(
            SMALL.with_networks(replace(shape, rules=(replace(rule, **change), *rules)))
            for change in ({"gauge": "depth"}, {"least_pu": 0.5}, {"votes": 9})
        ),
    ]
    assert len({model.hash for model in (SMALL, *changed)}) == 9


def test_a_model_for_the_other_line_frequency_is_refused(saved):
    with pytest.raises(InputError, match="for 50 Hz mains, not 60 Hz"):
        choose_model(saved, 60)
