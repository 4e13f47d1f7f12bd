"""Makes one small change at a time to the library's C, and plays what `verify` plays through it.

python -m tests.verification.mutants SEED COUNT [--files PATTERN] [--jobs N]
"""

import argparse
import random
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

from mainsight.errors import MainsightError
from mainsight.model.design import Design
from mainsight.model.file import choose_model, load_model
from mainsight.sensor import program
from mainsight.toolchain.compiler import HOST
from mainsight.training.measure import Meter
from mainsight.verification.builds import build_target
from mainsight.verification.casts import TOKEN
from mainsight.verification.library import Library, own_replayer
from mainsight.verification.programme import Programme
from mainsight.verification.toolchains import Toolchain
from mainsight.verification.traps import Traps
from tests.verification.models import designed

BINARY = {
    "+": ["-"],
    "-": ["+"],
    "*": ["/"],
    "/": ["*"],
    "%": ["/"],
    "<<": [">>"],
    ">>": ["<<"],
    "&": ["|"],
    "|": ["&"],
    "^": ["|"],
    "&&": ["||"],
    "||": ["&&"],
    "==": ["!="],
    "!=": ["=="],
    "<": ["<=", ">="],
    "<=": ["<", ">"],
    ">": [">=", "<="],
    ">=": [">", "<"],
    "+=": ["-="],
    "-=": ["+="],
    "*=": ["/="],
    "|=": ["&="],
    "&=": ["|="],
    "<<=": [">>="],
    ">>=": ["<<="],
}
UNARY = {"++": "--", "--": "++", "!": "", "-": "+", "~": ""}
NUMBER = re.compile(r"(0x[\dA-F]+|\d+)(U?)")
STATEMENT = re.compile(
    r"(?m)^ +(?!(?:return|const|static|for|if|while)? )([*(]*[\w.>*()\[\] +-]*?"
    r"(?: [-+*|&<>]*=\s|\+\+|--|\w\()[^;]*?;|break;|continue;|return;)"
)
DECLARATION = re.compile(r"\w+ \**\w")
PATIENCE_S = 10
"""For a call that takes milliseconds, unless the mutant hangs."""
TABLE_ROW = re.compile(r"[-\d,{} U]{30,}")


@dataclass(frozen=True)
class Mutant:
    file: str
    start: int
    old: str
    new: str
    kind: str

    def applied(self, sources):
        text = sources[self.file]
        changed = text[: self.start] + self.new + text[self.start + len(self.old) :]
        return {**sources, self.file: changed}

    def describe(self, sources):
        text = sources[self.file]
        before, after = text[: self.start].rpartition("\n")[2], text[self.start + len(self.old) :]
        change = f"[{' '.join(self.old.split())} => {self.new.strip()}]"
        line = text.count("\n", 0, self.start) + 1
        return f"{self.file}:{line}: {before.lstrip()}{change}{after.partition(chr(10))[0]}"


UNCHANGED = Mutant("mainsight.c", 0, "", "", "none")


def mutants_of(file, text, rng):
    """A row of a table gives one of its numbers, or the neurons would outnumber all the code."""
    code = "".join(
        re.sub(r"[^\n]", " ", token) if re.match(r"/[*/]|[\"']", token) else token
        for token in TOKEN.findall(text)
    )
    code = re.sub(r"(?m)^#(?!define).*", lambda line: " " * len(line[0]), code)
    for line in re.finditer(".+", code):
        own = [*changes_in(file, code, *line.span())]
        yield from [rng.choice(own)] if own and TABLE_ROW.fullmatch(line[0]) else own
    for found in STATEMENT.finditer(code):
        follows_one = code[: found.start()].rstrip()[-1] in ";{}:"
        if follows_one and not DECLARATION.match(found[1]):
            old = text[found.start(1) : found.end(1)]
            yield Mutant(file, found.start(1), old, ";" + "\n" * old.count("\n"), "statement")


def changes_in(file, code, start, end):
    for token in TOKEN.finditer(code, start, end):
        old, at = token[0], token.start()
        if code[at - 1] == " " and code[token.end()].isspace() and old in BINARY:
            for new in BINARY[old]:
                kind = "boundary" if old[0] in "<>" and new[0] == old[0] else "operator"
                yield Mutant(file, at, old, new, kind)
        elif old in UNARY:
            yield Mutant(file, at, old, UNARY[old], "operator")
        elif old in ("true", "false"):
            yield Mutant(file, at, old, "false" if old == "true" else "true", "constant")
        elif number := NUMBER.fullmatch(old):
            yield Mutant(file, at, old, f"{int(number[1], 0) + 1}{number[2]}", "constant")


class Bench:
    """The cases of `verify --library` for one model, with their answers worked out once."""

    def __init__(self, model):
        self.model, self.sources = model, Library.of(model).sources

    @cached_property
    def cases(self):
        own_c, frame = own_replayer(self.model), self.model.design.frame_samples
        cases = Programme(self.model, short=False).cases()
        return [(case, own_c.results(case.job, case.codes, frame)) for case in cases]

    def outcome(self, mutant, *, on_host):
        library = Library(mutant.applied(self.sources))
        with ExitStack() as stack, patch.object(program, "PATIENCE_S", PATIENCE_S):
            try:
                if on_host:
                    target = build_target(self.model, library, HOST, Toolchain(), stack)
                else:
                    target = Traps(self.model, library, Toolchain(), stack)
            except MainsightError:
                return "does not compile"
            for case, logic in self.cases:
                target.play(case, logic)
            return "survived" if target.finish().passed else "caught"


def benches():
    """The others have the code that a shipped model leaves out. The second has an ADC so wide that
    the meter zooms too, every feature, and networks that judge whole windows. The third has an ADC
    so narrow that its codes are scaled up."""
    older = load_model(Path(__file__).parents[1] / "model/version1.json")
    other = Meter(designed(Design(adc_bits=16), older.networks)).model
    shipped = choose_model(None, 60)
    narrow = designed(replace(shipped.design, adc_bits=10), shipped.networks)
    return Bench(choose_model(None, 50)), Bench(other), Bench(narrow)


def sample(benches, seed, count, files=""):
    rng, sources = random.Random(seed), {}
    for bench in reversed(benches):
        sources |= bench.sources
    every = [mutant for file in sorted(sources) for mutant in mutants_of(file, sources[file], rng)]
    every = [mutant for mutant in every if re.search(files, mutant.file)]
    return sources, len(every), rng.sample(every, min(count, len(every)))


def outcome(benches, sources, mutant):
    """The first model that has the file plays both targets. Then the others play their traps."""
    first, *rest = (b for b in benches if b.sources.get(mutant.file) == sources[mutant.file])
    for bench, on_host in (first, False), (first, True), *((other, False) for other in rest):
        if (found := bench.outcome(mutant, on_host=on_host)) != "survived":
            return found if bench is first and not on_host else "caught"
    return "survived"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--files", default="", help="only those whose name has this pattern")
    parser.add_argument("--jobs", type=int, help="processes; one for each core if not given")
    given = parser.parse_args()
    both = benches()
    sources, total, chosen = sample(both, given.seed, given.count, given.files)
    assert outcome(both, sources, UNCHANGED) == "survived"
    counts = Counter()

    def judge(mutant):
        return outcome(both, sources, mutant)

    with get_context("fork").Pool(given.jobs) as pool:  # so that the workers inherit the answers
        for mutant, found in zip(chosen, pool.imap(judge, chosen), strict=True):
            counts[found] += 1
            print(f"{found}\t{mutant.kind}\t{mutant.describe(sources)}", flush=True)
    print(f"{len(chosen)} of {total} mutants: {dict(counts)}")
