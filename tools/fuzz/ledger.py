"""Check cases, and keep account in a folder. An exception does not stop a run.

`found/` gets the smallest case for each place that raises, with its traceback. `figures.json` is kept up to
date, since a sanitizer ends the process without warning, and the next process carries on from it.
"""

import json
import time
import traceback
from collections import Counter
from pathlib import Path

import fuzz
from fuzz.writers import Unwritable


class Ledger:
    def __init__(self, name: str, folder: Path) -> None:
        self._target, self._folder = fuzz.target(name), folder
        self.found = folder / "found"
        self.found.mkdir(parents=True, exist_ok=True)
        self.figures = figures_in(folder)
        self._clocks = time.monotonic(), time.process_time()

    def check(self, data: bytes) -> bool:
        """Whether the case ran to its end."""
        ran = False
        try:
            ran = self._target.check(fuzz.loads(data)) is not fuzz.REFUSED
            self.figures["refused"] += not ran
        except Unwritable:
            return False
        except Exception as error:
            self._keep(data, error)
        self.figures["cases"] += 1
        if time.monotonic() > self._clocks[0] + 1:
            self.save()
        return ran

    def save(self) -> None:
        before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
        self.figures.update(seconds=self._clocks[0] - before[0], cpu_seconds=self._clocks[1] - before[1])
        (self._folder / "figures.new").write_text(json.dumps(self.figures))
        (self._folder / "figures.new").replace(self._folder / "figures.json")

    def _keep(self, data: bytes, error: Exception) -> None:
        path = self.found / f"{place_of(error)}.json"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="replace")


def figures_in(folder: Path) -> Counter[str]:
    path = folder / "figures.json"
    return Counter(json.loads(path.read_text()) if path.exists() else {})


def place_of(error: Exception) -> str:
    """The exception's type, and the last line of ours that it passed through."""
    import piecework

    ours = tuple(str(Path(package.__file__).parent) for package in (piecework, fuzz))
    *_, last = (each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(ours))
    return f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
