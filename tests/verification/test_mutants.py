"""A seeded sample of the mutation run. docs/numerics.md has the figure for a large one."""

from collections import Counter

import pytest

from tests.verification import mutants


def test_each_kind_of_change_is_made_in_code_and_none_in_a_comment_or_a_string():
    source = 'void f(int *p) {\n    int a = 0x1F; /* 1 + 2 */\n    *p = a < g("3 - 4");\n}\n'
    made = {(m.kind, m.old, m.new) for m in mutants.mutants_of("f.c", source, None)}
    assert made == {
        ("constant", "0x1F", "32"),
        ("boundary", "<", "<="),
        ("operator", "<", ">="),
        ("statement", '*p = a < g("3 - 4");', ";"),
    }


@pytest.mark.parametrize(
    ("count", "models", "least"),
    [(16, 1, 0.65), pytest.param(400, 3, 0.9, marks=pytest.mark.soak)],
)
def test_verify_catches_most_mutants(count, models, least):
    """Any edit to the C draws another sample, so the limits leave room for chance."""
    benches = mutants.benches()[:models]
    sources, _, chosen = mutants.sample(benches, 0, count)
    assert benches[0].outcome(mutants.UNCHANGED, on_host=False) == "survived"
    found = Counter(mutants.outcome(benches, sources, mutant) for mutant in chosen)
    assert found["caught"] >= least * (found["caught"] + found["survived"]) > count / 2
