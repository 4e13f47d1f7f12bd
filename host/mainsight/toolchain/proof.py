"""Keeps a model's proof in the build cache."""

from mainsight.model.bounds import prove
from mainsight.model.model import Model
from mainsight.toolchain.cache import cached, python_sources

_PROVER = python_sources("model")


def prove_once(model: Model) -> None:
    """Raises InputError for a model that could wrap.

    A proof loads scipy.signal, which takes longer than all the rest of a cached build.
    """
    cached("bounds.txt", (model.hash, _PROVER), lambda path: path.write_text(repr(prove(model))))
