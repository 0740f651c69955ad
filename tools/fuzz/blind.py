"""Fuzz one target with no guidance: `python -m fuzz.blind TARGET FOLDER SECONDS`. It runs on any build."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import fuzz
from fuzz.ledger import Ledger
from fuzz.mutation import Mutator

_MUTANTS = 7


def cases(name: str, rng: random.Random) -> Iterator[bytes]:
    """Without end: a sound case, and then some mutants of it."""
    target = fuzz.target(name)
    donor = target.seed(rng)
    while True:
        yield (sound := fuzz.dumps(target.seed(rng)))
        for _ in range(_MUTANTS):
            case = fuzz.loads(sound)
            for _ in range(rng.choice([1, 1, 2, 4])):
                target.mutate(case, Mutator(rng, donor))
            yield fuzz.dumps(case)
        donor = fuzz.loads(sound)


def main(name: str, folder: Path, seconds: int) -> None:
    ledger = Ledger(name, folder)
    end, running = ledger.figures["seconds"] + seconds, ledger.found / "unfinished.json"
    for data in cases(name, random.Random()):
        running.write_bytes(data)  # it stays if the process dies
        ledger.check(data)
        running.unlink()
        if ledger.figures["seconds"] >= end:
            return


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
