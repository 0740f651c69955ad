"""Fuzz one target, guided by coverage: `python -m fuzz.campaign TARGET FOLDER SECONDS`."""

import random
import sys
from collections import deque
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import atheris

import fuzz

_WATCHED = {
    "files": ("formats", "engine.compile", "stages.charsmap", "stages.dialects"),
    "patterns": ("stages.automata", "stages.dialects", "stages.cuts.patterns"),
    "records": ("corpus.formats", "corpus.logs", "corpus.source", "corpus.detection", "corpus.fields"),
}
"""The Python whose coverage guides a target. That of the C++ always does."""
_FLAGS = (
    "-timeout=120",
    "-report_slow_units=120",
    "-rss_limit_mb=4096",
    "-max_len=200000",
    "-len_control=0",
    "-mutate_depth=8",
    "-entropic_scale_per_exec_time=1",
)
_DONORS = 60
_NEW_SEEDS = 0.02
"""The share of mutations that start from a new sound case."""
_FROM_REFUSED = 0.15
"""The share of refused cases that are mutated further. A second fault seldom gets past the first."""


def main(name: str, folder: Path, seconds: int) -> None:
    _watch(tuple(f"piecework.{part}" for part in _WATCHED.get(name, ())))
    from fuzz.ledger import Ledger
    from fuzz.mutation import Mutator

    target, rng, corpus = fuzz.target(name), random.Random(), folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    donors = [target.seed(rng) for _ in range(_DONORS)]
    for number, case in enumerate(donors):
        (corpus / f"seed-{number}").write_bytes(fuzz.dumps(case))
    ledger = Ledger(name, folder)
    ran, refused = deque(map(fuzz.dumps, donors), 2000), set[int]()

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        rng.seed(seed)
        if hash(data) in refused and rng.random() > _FROM_REFUSED:
            data = rng.choice(ran)
        if not data or rng.random() < _NEW_SEEDS:
            donors[rng.randrange(_DONORS)] = case = target.seed(rng)
        else:
            target.mutate(case := fuzz.loads(data), Mutator(rng, rng.choice(donors), atheris.Mutate))
        return new if len(new := fuzz.dumps(case)) <= most else data

    def check(data: bytes) -> None:
        if not data:  # libFuzzer opens with this
            return
        if ledger.check(data):
            ran.append(data)
        else:
            refused.add(hash(data))

    flags = [f"-artifact_prefix={ledger.found}/", f"-max_total_time={seconds}", *_FLAGS]
    atheris.Setup([name, str(corpus), *flags], check, custom_mutator=mutate)
    atheris.Fuzz()


def _watch(prefixes: tuple[str, ...]) -> None:
    """Piecework imports much at its first use, which would be too late, so this imports it now."""
    package = Path(find_spec("piecework").origin).parent
    paths = (path.relative_to(package.parent).with_suffix("") for path in package.rglob("*.py"))
    names = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    watched = {name for name in names if name.startswith(prefixes)}
    with atheris.instrument_imports(include=["piecework"], exclude=names - watched):
        for name in sorted(watched):
            import_module(name)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
