#!/usr/bin/env python3
"""Run schemathesis against a lab on loopback that has only the built-in tokenizers and no network.

An answer must be no crash, must fit the OpenAPI document, and if it refuses, must be one line that names no
flag. Schemathesis also loads this module for its hooks, which steer most requests past the first refusal.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import schemathesis

from piecework.catalog.builtins import BUILTINS, file_of

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.lab_server import HOST, running_lab  # noqa: E402

# A schema cannot state every rule, so valid data may be refused; and "5" is taken for 5, on purpose.
# `no_crash` stands in for the third, since a failed download is rightly 502.
UNCHECKED = "positive_data_acceptance,negative_data_rejection,not_a_server_error"
TOKENIZERS = [*BUILTINS, "toy-words", "upload:mine", "trained:mine", "typed:mine", "gpt-4o"]
KNOWN = {
    **dict.fromkeys(("tokenizer", "tokenizers", "stand_in"), TOKENIZERS),
    "name": [*TOKENIZERS, "claude-sonnet-4-5", "gpt-4.1-mini"],
    **dict.fromkeys(("price_in", "price_out"), ("0", "2.50", "1e-24", "100000")),
    **dict.fromkeys(("base", "only"), ("English", "Thai", "de")),
    "label": ["mine"],
    "language": ["en", "es"],
    "id": ["pieces", "bpe", "budget"],
}
FILES = [Path(file_of(name)).read_bytes() for name in ("toy-bpe", "toy-words", "toy-wordpiece")]
LOG = (ROOT / "examples/requests.jsonl").read_text("utf-8").splitlines()[0]
_latest_run = {}


def steered(value, key, chance):
    """`value`, with most of the names in it exchanged for ones that the lab knows."""
    if isinstance(value, dict):
        return {name: steered(each, name, chance) for name, each in value.items()}
    if isinstance(value, list):
        return [steered(each, key, chance) for each in value]
    if isinstance(value, str) and key in KNOWN and chance.random() < 0.9:
        return chance.choice(KNOWN[key])
    return value


def spliced(whole, part, chance):
    at = chance.randrange(len(whole))
    return whole[:at] + part + whole[at + len(part) :]


@schemathesis.hook
def before_call(context, case, kwargs):
    chance = random.Random(ascii((case.path, case.path_parameters, case.query, case.body)))
    for part in (case.path_parameters, case.query):
        for key in KNOWN.keys() & (part or {}).keys():
            if chance.random() < 0.7:
                part[key] = "mine" if case.path.endswith("/upload") else chance.choice(KNOWN[key])
    if isinstance(case.body, dict):
        case.body = body = steered(case.body, "", chance)
        if "run" in body and _latest_run and chance.random() < 0.9:
            body |= {"run": _latest_run["run"], "size": chance.randint(*_latest_run["sizes"])}
        if body.get("kind") == "log" and isinstance(body.get("text"), str) and chance.random() < 0.7:
            body["text"] = spliced(LOG, body["text"], chance)
    elif case.path.endswith("/upload") and chance.random() < 0.7:
        case.body = spliced(chance.choice(FILES), chance.randbytes(chance.randrange(2)), chance)
        if chance.random() < 0.8:  # the other parameters are for other kinds of file
            case.query = {"name": "mine"}


@schemathesis.hook
def after_call(context, case, response):
    if case.path.endswith("/train") and response.status_code == 200:
        run = response.json()
        _latest_run.update(run=run["run"], sizes=(run["least"], run["most"]))


@schemathesis.check
def no_crash(context, response, case):
    if response.status_code >= 500:
        assert (response.status_code, case.path.endswith("/download")) == (502, True), "the lab crashed"


@schemathesis.check
def a_refusal_suits_the_page(context, response, case):
    if response.status_code >= 400 and response.content:
        detail, sent = response.json()["detail"], ascii((case.path_parameters, case.query, case.body))
        assert len(detail) <= 1000, "the message is too long to read"
        assert "\n" not in detail, "the message is not one line"
        flags = re.findall(r"--[a-z]{3,}", re.sub("`piecework [^`]*`", "", detail))
        assert all(flag in sent for flag in flags), "the message names a flag, but not its command"


def fuzz(url, folder, *options):
    """Whether nothing was found, and schemathesis's report. Its account goes to standard output."""
    report = folder / "report.json"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/v1/openapi.json", *options]
    command += [f"--exclude-checks={UNCHECKED}", "--continue-on-failure", "--max-redirects=0"]
    command += ["--suppress-health-check=all", "--warnings=off", f"--report-json-path={report}"]
    settings = {"SCHEMATHESIS_HOOKS": "fuzz_lab", "PYTHONPATH": str(ROOT / "tools"), "no_proxy": HOST}
    status = subprocess.run(command, cwd=folder, env=os.environ | settings).returncode
    return status == 0, json.loads(report.read_text("utf-8"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="by default, a new one")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error(f"--seconds {options.seconds} must be 1 or more")
    os.environ.pop("PIECEWORK_PATH", None)
    with tempfile.TemporaryDirectory() as name, running_lab(folder := Path(name)) as url:
        clean, report = fuzz(url, folder, f"--max-time={options.seconds}", f"--seed={options.seed}")
        log = (folder / "lab.log").read_text("utf-8", "replace")
    if crashed := "Traceback" in log:
        print(f"The lab's own output ends:\n{log[-20_000:]}")
    cases, findings = report["test_cases"]["generated"], len(report["failures"]) + len(report["errors"])
    print(
        f"lab: {cases:,} requests to {report['operations']['tested']} routes in "
        f"{report['running_time']:.0f} s, {findings or int(crashed)} kinds of finding; seed {options.seed}"
    )
    return 0 if clean and not crashed else 1


if __name__ == "__main__":
    sys.exit(main())
