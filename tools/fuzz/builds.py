"""The package with a sanitized extension, in a venv of its own that borrows this one's libraries."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[2]
_CLANGS = [*(f"clang++-{version}" for version in range(30, 15, -1)), "clang++"]
_UNDEFINED = (
    "alignment,array-bounds,bool,builtin,enum,float-cast-overflow,integer-divide-by-zero,nonnull-attribute,"
    "null,object-size,pointer-overflow,return,returns-nonnull-attribute,shift,signed-integer-overflow,"
    "unreachable,vla-bound"
)
"""All of `undefined` but `vptr` and `function`, which atheris's runtime lacks."""


class Build(NamedTuple):
    python: Path
    environment: dict[str, str]

    def run(
        self, *arguments: object, extra: dict[str, str] | None = None, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        environment = os.environ | self.environment | (extra or {})
        environment["PYTHONPATH"] = os.pathsep.join(
            str(ROOT / name) for name in ("tools", "tests", "benchmarks")
        )
        return subprocess.run([self.python, *map(str, arguments)], cwd=ROOT, env=environment, **options)


def for_fuzzing(folder: Path) -> Build:
    """ASan, UBSan and libFuzzer's coverage. atheris carries the runtime of all three."""
    if not (compiler := next(filter(which, _CLANGS), None)):
        sys.exit("fuzzing needs Clang 16 or newer, for coverage of the C++; install it and its runtime")
    runtime = _atheris().parent / "asan_with_fuzzer.so"
    environment = {
        "LD_PRELOAD": f"{runtime} {_library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=32",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    return Build(_installed(folder, compiler, f"address,fuzzer-no-link,{_UNDEFINED}"), environment)


def with_our_mutator(build: Build) -> dict[str, str]:
    """A preloaded libFuzzer looks for a mutator only as it loads, which is before atheris offers ours."""
    (hook,) = _atheris().glob("custom_mutator.*.so")
    return {"LD_PRELOAD": f"{build.environment['LD_PRELOAD']} {hook}"}


def for_races(folder: Path) -> Build:
    # TSan cannot see how other libraries order their own threads, so they get none.
    alone = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    environment = alone | {"LD_PRELOAD": _library("libtsan.so")}
    return Build(_installed(folder, "g++", "thread"), environment)


def _atheris() -> Path:
    if not (found := find_spec("atheris")):
        sys.exit("fuzzing needs atheris; run `make fuzz`, which installs it")
    return Path(found.origin).parent


def _library(name: str) -> str:
    return subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()


def _installed(folder: Path, compiler: str, sanitizers: str) -> Path:
    print(f"Building with {compiler} in {folder}", flush=True)
    venv.create(folder / "venv", clear=True, symlinks=True)
    site = Path(sysconfig.get_path("platlib", "venv", {"platbase": folder / "venv"}))
    (site / "libraries.pth").write_text(sysconfig.get_path("platlib"))
    settings = {
        "build-dir": folder / "objects",
        "cmake.build-type": "RelWithDebInfo",
        "cmake.define.PIECEWORK_SANITIZE": sanitizers,
    }
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    install += ["--no-build-isolation", "--target", site, ROOT]
    install += [f"--config-settings={name}={value}" for name, value in settings.items()]
    subprocess.run(install, env=os.environ | {"CXX": compiler}, check=True)
    return folder / "venv/bin/python"
