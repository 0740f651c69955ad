"""What the manual shows is promised, as lists of facts in `pins/`. A fact may be added, and never removed.

What an addition could break is a fact too: the arguments that a call requires, or the length of a tuple.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

import piecework

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("pins")
KINDS = ("python_names", "command_flags", "json_keys", "variables", "lab_routes")
"""Each is a module here with `facts()`, and a file of pins."""
_FOR_DEVELOPERS = {"architecture", "compatibility", "development", "fuzzing", "performance"}
MANUAL = (ROOT / "README.md", *(page for page in ROOT.glob("docs/*.md") if page.stem not in _FOR_DEVELOPERS))
_ALWAYS = {*piecework.__all__, "a", "line", "of", "failure", "request", "query", "path"}
_WORD = r"[A-Za-z_]\w*"


def today(kind):
    return set(import_module(f"surface.{kind}").facts())


def is_shown(kind, fact):
    """Whether the manual has, as code, every name in the fact's subject. `--help` shows every flag."""
    known = _code_words((ROOT / "docs/lab.md",) if kind == "lab_routes" else MANUAL) | _ALWAYS
    subject = re.sub(r"\{\w+\}|__\w+__", "", fact.partition(": ")[0])
    return kind == "command_flags" or set(re.findall(_WORD, subject)) <= known


@cache
def _code_words(pages):
    code = (re.finditer(r"(?ms)^(`{3,}).*?^\1$|`[^`]+`", page.read_text("utf-8")) for page in pages)
    return {word for spans in code for span in spans for word in re.findall(_WORD, span[0])}


def pinned(kind, folder=FOLDER):
    return (folder / f"{kind}.txt").read_text("utf-8").splitlines()


def check(kind, facts, folder=FOLDER):
    if added := _additions(kind, facts, folder):
        raise AssertionError(
            f"These are new, and will be promised once they are released:\n{_listed(added)}\n"
            "To record them, run: python tests/surface/record.py"
        )


def record(kind, facts, folder=FOLDER):
    """Returns the additions. It refuses to record a removal or a change."""
    if added := _additions(kind, facts, folder):
        kept = sorted([*pinned(kind, folder), *added])
        (folder / f"{kind}.txt").write_text("".join(f"{fact}\n" for fact in kept), "utf-8")
    return added


def _additions(kind, facts, folder):
    old, new = set(pinned(kind, folder)), set(facts)
    added = sorted(fact for fact in new - old if is_shown(kind, fact))
    if gone := sorted(old - new):
        instead = f"\nThese are new:\n{_listed(added)}" if added else ""
        raise AssertionError(
            f"This breaks a promise to users (docs/compatibility.md). Restore these lines of {kind}.txt:\n"
            f"{_listed(gone)}{instead}"
        )
    return added


def _listed(facts):
    return "\n".join(f"  {fact}" for fact in facts)
