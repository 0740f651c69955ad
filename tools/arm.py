"""Cross-compile the kernels for 64-bit Arm and run pytest on them under qemu-user. `make arm` runs this.

    python tools/arm.py PYTEST_ARGUMENTS

It needs Debian 12 with g++-aarch64-linux-gnu and qemu-user, but not root. All that it downloads and builds
goes under build/arm, and the machine's own packages stay as they are.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
BUILD = PROJECT / "build/arm"
ROOT, WHEELS, OBJECTS, PACKAGE = (BUILD / name for name in ("root", "wheels", "objects", "package"))
PYTHON = ROOT / "usr/bin/python"

VERSION = "3.11"
NEWEST_GLIBC_MINOR = 36
DEBS = [f"python{VERSION}", f"libpython{VERSION}-dev", "libstdc++6"]
COMPILER, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"
PROGRAMS = {
    "apt-get": "Debian 12",
    COMPILER: "Debian's g++-aarch64-linux-gnu",
    EMULATOR: "Debian's qemu-user",
    "cmake": "cmake",
    "ninja": "ninja",
}
# Large members of the `test` extra that the kernel tests do not import.
LEFT_OUT = ("playwright", "tokenization-scorer", "transformers")


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{shlex.join(map(str, command))} failed")


def provide(folder, make, names):
    """Fill `folder` with `make(names)`, unless a finished run did so for the same names."""
    stamp, wanted = folder / "stamp", "\n".join(names)
    if not stamp.exists() or stamp.read_text() != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(names)
        stamp.write_text(wanted)


def unpack_debs(names):
    """With an empty list of installed packages, apt downloads every dependency too."""
    print(f"Downloading Python {VERSION} for arm64", flush=True)
    state = ROOT / "apt"
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True)
    (state / "status").touch()
    (state / "config").write_text(
        f'Dir::State "{state}"; Dir::State::status "{state}/status"; Dir::Cache "{state}";\n'
        "#clear APT::Architectures;\n"
        "#clear APT::Update;\n"  # its hooks refresh the machine's own caches
        'APT::Architecture "arm64"; APT::Architectures { "arm64"; }; Debug::NoLocking "true";\n'
    )
    apt = ("apt-get", "--config-file", state / "config")
    run(*apt, "update")
    run(*apt, "install", "--download-only", "--yes", "--no-install-recommends", *names)
    for deb in sorted(state.glob("archives/*.deb")):
        run("dpkg", "-x", deb, ROOT)
    shutil.rmtree(state)
    # Emulation compiles Python sources slowly. Another version's bytecode is merely ignored.
    run(sys.executable, "-m", "compileall", "-q", ROOT / f"usr/lib/python{VERSION}")


def requirements():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["sentencepiece"], *extras["test"]]
    return [name for name in wanted if not name.startswith(LEFT_OUT)]


def install_wheels(names):
    print("Downloading the libraries for aarch64", flush=True)
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, NEWEST_GLIBC_MINOR + 1))]
    target = [f"--python-version={VERSION}", *(f"--platform={tag}_aarch64" for tag in tags)]
    run(sys.executable, "-m", "pip", "install", "--only-binary=:all:", f"--target={WHEELS}", *target, *names)


def write_launcher():
    """`-0` makes this script `sys.executable`, so that child processes are emulated without binfmt_misc."""
    # The Cortex-A72 has only the first version of the instruction set, which is all the build may assume.
    emulator = shlex.join([shutil.which(EMULATOR), "-cpu", "cortex-a72", "-L", str(ROOT), "-0", str(PYTHON)])
    PYTHON.write_text(f'#!/bin/sh\nexec {emulator} {shlex.quote(f"{PYTHON}{VERSION}")} "$@"\n')
    PYTHON.chmod(0o755)
    site = ROOT / "usr/lib/python3/dist-packages"
    site.mkdir(parents=True, exist_ok=True)
    (site / "piecework.pth").write_text(f"{PACKAGE}\n{WHEELS}\n")


def build():
    import nanobind

    print("Building Piecework for aarch64", flush=True)
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": COMPILER,
        # Debian's pyconfig.h includes the one for the architecture from here.
        "CMAKE_CXX_FLAGS": shlex.join(["-idirafter", str(ROOT / "usr/include")]),
        "Python_EXECUTABLE": PYTHON,
        "Python_INCLUDE_DIR": ROOT / f"usr/include/python{VERSION}",
        "nanobind_DIR": nanobind.cmake_dir(),
    }
    run("cmake", "-GNinja", "-S", PROJECT, "-B", OBJECTS, *(f"-D{k}={v}" for k, v in settings.items()))
    if subprocess.run(["cmake", "--build", OBJECTS, "--", "--quiet"]).returncode:
        sys.exit("the kernels do not compile for aarch64")
    shutil.rmtree(PACKAGE, ignore_errors=True)
    shutil.copytree(PROJECT / "src/piecework", PACKAGE / "piecework")
    run("cmake", "--install", OBJECTS, "--prefix", PACKAGE)
    run(sys.executable, "-m", "compileall", "-q", PACKAGE)


def main():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if missing := [source for program, source in PROGRAMS.items() if not shutil.which(program)]:
        sys.exit(f"testing for Arm needs {' and '.join(missing)}")
    provide(ROOT, unpack_debs, DEBS)
    provide(WHEELS, install_wheels, requirements())
    write_launcher()
    build()
    os.chdir(PROJECT)
    os.execv(PYTHON, [PYTHON, "-m", "pytest", "-p", "support.neon", *sys.argv[1:]])


if __name__ == "__main__":
    main()
