"""The promised surface is lists of facts, one a line, in `pins/`. A fact may be added, and never removed.

What an addition could break is a fact too: the arguments that a call requires, or the length of a tuple.
"""

from collections import Counter
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).with_name("pins")
KINDS = ("python_names", "command_flags", "json_keys", "variables", "lab_routes")
"""Each is a module here with `facts()`, and a file of pins."""


def today(kind):
    return list(import_module(f"surface.{kind}").facts())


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
        (folder / f"{kind}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)), "utf-8")
    return added


def _additions(kind, facts, folder):
    # Counted, because two types may have one name.
    old, new = Counter(pinned(kind, folder)), Counter(facts)
    added = sorted((new - old).elements())
    if gone := sorted((old - new).elements()):
        instead = f"\nThese are new:\n{_listed(added)}" if added else ""
        raise AssertionError(
            f"This breaks a promise to users (docs/compatibility.md). Restore these lines of {kind}.txt:\n"
            f"{_listed(gone)}{instead}"
        )
    return added


def _listed(facts):
    return "\n".join(f"  {fact}" for fact in facts)
