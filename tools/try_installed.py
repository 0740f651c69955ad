"""Use the Piecework that is installed beside this Python as a newcomer would: offline, in an empty folder.

    python tools/try_installed.py [--slow-path] PART...

    commands        show, budget, tokenize, encode and train
    missing-extras  in a base install, each says how to install it
    add-lab         run the command that `piecework lab` asks for, which needs a package index
    lab             the page, its API and every lesson

`check_install.py` and cibuildwheel run this. It imports nothing of Piecework's.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

PROGRAM = Path(sys.executable).with_name("piecework")
LOG = Path(__file__).resolve().parents[1] / "examples/requests.jsonl"
TEXT = "low lower lowest"
TOKENIZE = ["tokenize", "-t", "starter", "a.txt"]
SHOW = ["show", "-t", "bytes", "--ids", "--text", "hi"]
TRAIN = ["train", "a.txt", "--vocab-size", "260", "-o", "trained.json"]
LAB = ["lab", "--no-browser", "--port", "0", "--json"]
SLOW = "slow path"
PATIENCE_SECONDS = 300

# Each file has only the first bytes of its format, since nothing can read further.
FILES = {
    "a.parquet": b"PAR1",
    "a.xlsx": b"PK\3\4",
    "a.txt.zst": b"\x28\xb5\x2f\xfd",
    "a.model": b"\n\x0e\n\5<unk>\x15\0\0\0\0\x18\2",
}
NEEDING_EXTRAS = [
    ("parquet", ["count", "a.parquet"]),
    ("xlsx", ["count", "a.xlsx"]),
    ("zstd", ["count", "a.txt.zst"]),
    ("sentencepiece", ["info", "-t", "./a.model"]),
    ("lab", LAB),
    ("lab", ["course"]),
]


def expect(holds, what, seen):
    if not holds:
        sys.exit(f"expected {what}, but got:\n{seen}")


def piecework(*arguments, status=0):
    done = subprocess.run(
        [PROGRAM, *arguments], capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS
    )
    expect(done.returncode == status, f"status {status} from {arguments}", done)
    return done


def says(reason, arguments, status=1):
    """In one line, besides notes on other things."""
    done = piecework(*arguments, status=status)
    lines = [line for line in done.stderr.splitlines() if reason in line or not line.startswith("note: ")]
    expect(len(lines) == 1 and reason in lines[0], f"one line with {reason!r}", done)
    return lines[0]


def try_commands(slow):
    def output(*arguments):
        done = piecework(*arguments)
        expect(done.stderr.count(SLOW) == slow, f"{slow:d} notes on the {SLOW}", done)
        return done.stdout

    version = piecework("--version").stdout
    expect(("kernel: python" in version) == slow, "no kernels" if slow else "the kernels", version)
    expect("104 105" in " ".join((shown := output(*SHOW)).split()), "the IDs of 'hi'", shown)
    priced = output("budget", LOG, "-m", "gpt-4o=starter")
    expect("gpt-4o" in priced and "$" in priced, "a price", priced)
    shards = json.loads(output(*TOKENIZE, "-o", "shards", "--json"))
    ids = output("encode", "-t", "starter", "a.txt").split()
    expect(shards["tokens"] == len(ids) + 1, "the text's IDs and an end token", (shards, ids))
    if slow:
        says("needs the C++ kernels", TRAIN)
    else:
        output(*TRAIN)
        ids = output("encode", "-t", "./trained.json", "--text", "low").split()
        expect(len(ids) == 1, "'low' as one learned token", ids)


def try_missing_extras(_):
    for name, data in FILES.items():
        Path(name).write_bytes(data)
    for extra, arguments in NEEDING_EXTRAS:
        says(f"[{extra}]", arguments)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        scheduler = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        says("[cluster]", [*TOKENIZE, "-o", "far", "--scheduler", scheduler])


def add_lab(_):
    command = re.search("run `(.*)`$", line := says("[lab]", LAB))
    expect(command, "a command that runs anywhere", line)
    done = subprocess.run(shlex.split(command[1]), capture_output=True, text=True)
    expect(done.returncode == 0, f"{command[1]} to work", done.stdout + done.stderr)


def try_lab(slow):
    command = [PROGRAM, *LAB]
    with open("lab.log", "w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as lab:
        try:
            expect(line := lab.stdout.readline(), "the lab's address", Path("lab.log").read_text())
            visit(json.loads(line)["url"])
        finally:
            lab.kill()
    notes = Path("lab.log").read_text()
    expect(notes.count(SLOW) == slow, f"{slow:d} notes on the {SLOW} from the lab", notes)


def visit(url):
    def fetch(path, **body):
        data = json.dumps(body).encode() if body else None
        request = Request(url + path, data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response) if path.startswith("api/") else response.read().decode()

    expect("app.js" in (page := fetch("")) and fetch("app.js"), "the page and its script", page)
    split = fetch("api/v1/pieces", text="hi", tokenizers=["bytes"])
    expect("[104, 105]" in json.dumps(split), "the IDs of 'hi'", split)
    trained = fetch("api/v1/train", corpus=TEXT, size=260)
    expect(trained["merges"] == 4, "four merges", trained)
    lessons = fetch("api/v1/course")["lessons"]
    expect(lessons, "lessons", lessons)
    for id in (lesson["id"] for lesson in lessons):
        expect((page := fetch(f"api/v1/course/lessons/{id}"))["lesson"]["sections"], f"the lesson {id}", page)
    expect((answer := fetch("api/v1/ask", question="What is a token?"))["citations"], "an answer", answer)


PARTS = {"commands": try_commands, "missing-extras": try_missing_extras, "add-lab": add_lab, "lab": try_lab}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--slow-path", action="store_true", help="expect an install without the kernels")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    args = parser.parse_args()
    for name in list(os.environ):
        if name.startswith(("PIECEWORK_", "PYTHONPATH")) and name != "PIECEWORK_NATIVE":
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ |= {
            "PIECEWORK_CACHE": f"{folder}/cache",
            "HF_HOME": f"{folder}/hub",
            "HF_HUB_OFFLINE": "1",
        }
        Path("a.txt").write_text(TEXT)
        for part in args.parts:
            PARTS[part](args.slow_path)


if __name__ == "__main__":
    main()
