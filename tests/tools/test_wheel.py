"""What a wheel and an sdist hold, and a build on a machine with no compiler."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = """
import sys
from scikit_build_core import build
getattr(build, sys.argv[1])(sys.argv[2], {"build-dir": sys.argv[2] + "/build"})
"""


def build(kind, folder, project=ROOT, **environment):
    command = [sys.executable, "-c", BUILD, f"build_{kind}", folder]
    return subprocess.run(command, cwd=project, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize(("native", "tag"), [("auto", "-cp3"), ("skip", "-py3-none-any")])
def test_with_no_compiler_a_wheel_holds_every_file_of_the_package(tmp_path, native, tag):
    source = ROOT / "src"
    wanted = {
        path.relative_to(source).as_posix()
        for path in (source / "piecework").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".so"
    }
    assert {"piecework/lab/static/index.html", "piecework/py.typed"} <= wanted
    done = build("wheel", tmp_path, CXX=str(tmp_path / "no-compiler"), PIECEWORK_NATIVE=native)
    assert done.returncode == 0, done.stderr
    assert ("will run in pure Python" in done.stderr) == (native == "auto")
    with zipfile.ZipFile(next(tmp_path.glob(f"*{tag}*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.parametrize(("native", "reason"), [("require", "kernels are required"), ("yes", "is not known")])
def test_a_build_can_require_the_kernels(tmp_path, native, reason):
    done = build("wheel", tmp_path, CXX=str(tmp_path / "no-compiler"), PIECEWORK_NATIVE=native)
    assert done.returncode
    assert reason in done.stderr
    assert not list(tmp_path.glob("*.whl"))


def test_an_sdist_leaves_out_what_merely_lies_in_the_checkout(tmp_path):
    kept = {".gitignore", "CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml"}
    kept |= {"cmake/toolchain_problem.cmake", "native/python/module.cpp", "src/piecework/version.py"}
    junk = {
        ".env",
        "corpus.jsonl",
        "shards/train.bin",
        "src/piecework/a.so",
        "tests/.hypothesis/a",
        "env/a.py",
    }
    project = tmp_path / "project"
    for name in kept | junk:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / (name if name in kept else "LICENSE"), project / name)
    assert build("sdist", tmp_path, project).returncode == 0
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert {name.partition("/")[2] for name in sdist.getnames()} == kept | {"PKG-INFO"}
