"""Run one case again: `python -m fuzz.replay TARGET CASE`. With `--shrink`, first cut it down, in place."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fuzz
from fuzz.ledger import place_of


def shrunk(case: fuzz.Case, check: Callable[[fuzz.Case], object]) -> fuzz.Case:
    """What is left once all is dropped that the case does not need in order to fail in the same place."""

    def failure(candidate: fuzz.Case) -> str | None:
        try:
            check(fuzz.loads(fuzz.dumps(candidate)))
        except Exception as error:
            return place_of(error)
        return None

    if not (wanted := failure(case)):
        return case
    return _least(case, lambda candidate: failure(candidate) == wanted, keep_keys=True)


def _least(value: Any, fails: Callable[[Any], bool], *, keep_keys: bool = False) -> Any:
    if not isinstance(value, dict | list | str):
        return value
    join = "".join if isinstance(value, str) else type(value)
    items = list(value.items() if isinstance(value, dict) else value)
    size = 0 if keep_keys else len(items)
    while size > len(items) // 400:
        for at in reversed(range(0, len(items), size)):
            if fails(join(fewer := items[:at] + items[at + size :])):
                items = fewer
        size //= 2
    value = join(items)
    for key in (
        [] if isinstance(value, str) else list(value) if isinstance(value, dict) else range(len(value))
    ):

        def fails_with(item: Any, key: Any = key) -> bool:
            (other := value.copy())[key] = item
            return fails(other)

        if len(value) < 50:
            value[key] = _least(value[key], fails_with)
    return value


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz.replay", description=__doc__)
    parser.add_argument("target", choices=fuzz.TARGETS)
    parser.add_argument("case", type=Path)
    parser.add_argument("--shrink", action="store_true")
    options = parser.parse_args()
    check, case = fuzz.target(options.target).check, fuzz.loads(options.case.read_bytes())
    if options.shrink:
        options.case.write_bytes(fuzz.dumps(case := shrunk(case, check)) + b"\n")
    print("refused" if check(case) is fuzz.REFUSED else "passed")


if __name__ == "__main__":
    main()
