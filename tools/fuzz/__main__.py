"""`make fuzz`: four targets under ASan and UBSan, the threads under TSan, and schemathesis on the lab."""

import argparse
import math
import re
import shutil
import subprocess
import sys
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path

from fuzz import TARGETS, builds
from fuzz.ledger import figures_in

_THREADED_TESTS = (
    "tests/engine/test_threads.py::test_a_child_forked_in_mid_batch_gives_the_same_ids",
    "tests/engine/test_threads.py::test_a_signal_stops_a_batch_that_would_take_minutes",
    "tests/engine/test_word_cache.py::test_threads_share_a_table_while_it_is_replaced",
    "tests/training/test_results.py::test_dropping_words_does_not_depend_on_threads",
    "tests/shards/test_formats.py::test_threads_change_no_byte",
)
_MOST_CRASHES = 5


def fuzz_target(name: str, work: Path, seconds: int) -> bool:
    # Python's own allocator hides reads past the end of a small object, but is much quicker under ASan.
    allocator = "pymalloc" if name == "files" else "malloc"
    build = _fuzzing_build(work)
    extra = builds.with_our_mutator(build) | {"PYTHONMALLOC": allocator}
    return _run(build, "fuzz.campaign", work / name, seconds, extra)


def find_races(name: str, work: Path, seconds: int) -> bool:
    build = builds.for_races(work / "tsan")
    _require_report(build, "race", "ThreadSanitizer: data race")
    # Reports go to files, so that those of child processes count. One test starts threads after a fork.
    reports, known = work / name / "found/race", Path(__file__).with_name("races.supp")
    extra = {"TSAN_OPTIONS": f"log_path='{reports}' suppressions='{known}' die_after_fork=0"}
    clean = _run(build, "fuzz.blind", work / name, seconds, extra)
    passed = build.run("-m", "pytest", "-q", *_THREADED_TESTS, extra=extra).returncode == 0
    return clean and passed and not _findings(work / name)


def fuzz_lab(name: str, work: Path, seconds: int) -> bool:
    command = [sys.executable, "tools/fuzz_lab.py", "--seconds", str(seconds)]
    return subprocess.run(command, cwd=builds.ROOT).returncode == 0


def _run(build: builds.Build, module: str, folder: Path, seconds: int, extra: dict[str, str]) -> bool:
    """A crash ends a process, so another takes the time that is left."""
    shutil.rmtree(folder / "found", ignore_errors=True)
    (folder / "figures.json").unlink(missing_ok=True)
    folder.mkdir(exist_ok=True)
    extra = extra | {"PIECEWORK_CACHE": str(folder / "cache")}
    crashes = 0
    with open(folder / "log", "w") as log:
        while (left := seconds - figures_in(folder)["seconds"]) > 0 and crashes < _MOST_CRASHES:
            done = build.run(
                "-m", module, folder.name, folder, math.ceil(left), extra=extra, stdout=log, stderr=log
            )
            crashes += done.returncode != 0
    figures = figures_in(folder)
    edges = re.findall(r"cov: (\d+)", (folder / "log").read_text(errors="replace"))
    print(
        f"{folder.name}: {figures['cases']:,} cases ({figures['refused']:,} refused) "
        f"in {figures['seconds']:.0f} s ({figures['cpu_seconds']:.0f} s of CPU), "
        f"{f'{max(map(int, edges)):,} edges, ' if edges else ''}"
        f"{crashes} crashes; see {folder / 'log'}"
    )
    return not _findings(folder) and not crashes


def _findings(folder: Path) -> list[Path]:
    found = sorted(path for path in (folder / "found").glob("*") if path.suffix != ".txt")
    for path in found:
        print(f"  found {path}")
    return found


@cache
def _fuzzing_build(work: Path) -> builds.Build:
    build = builds.for_fuzzing(work / "asan")
    _require_report(build, "overflow", "AddressSanitizer: heap-buffer-overflow")
    _require_report(build, "null", "runtime error: ")
    return build


def _require_report(build: builds.Build, fault: str, report: str) -> None:
    once = {"TSAN_OPTIONS": "halt_on_error=1"}
    said = build.run("-m", "fuzz.canary", fault, extra=once, capture_output=True, text=True).stderr
    if report not in said or "piecework::" not in said:
        raise RuntimeError(f"the canary '{fault}' went unreported, so nothing would be found:\n{said}")
    print(f"The canary '{fault}' gave '{report.rstrip(': ')}'")


def main() -> None:
    jobs = dict.fromkeys(TARGETS, fuzz_target) | {"threads": find_races, "lab": fuzz_lab}
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"any of {', '.join(jobs)} (default: all)"
    )
    parser.add_argument("--seconds", type=int, default=600, help="the time for each target")
    parser.add_argument(
        "--work", type=Path, default=builds.ROOT / "build/fuzz", help="for builds and results"
    )
    parser.add_argument("--jobs", type=int, default=1, help="how many targets run at once")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(jobs):
        parser.error(f"{min(unknown)!r} is no target; choose among {', '.join(jobs)}")
    if min(options.seconds, options.jobs) < 1:
        parser.error("--seconds and --jobs must be 1 or more")
    sys.stdout.reconfigure(line_buffering=True)
    names, work = list(dict.fromkeys(options.targets or jobs)), options.work.resolve()
    if fuzz_target in map(jobs.get, names):
        _fuzzing_build(work)
    with ThreadPool(options.jobs) as pool:
        passed = pool.map(lambda name: jobs[name](name, work, options.seconds), names, chunksize=1)
    if failed := [name for name, clean in zip(names, passed, strict=True) if not clean]:
        sys.exit(f"failed: {', '.join(failed)}")


main()
