"""What to call the languages of a parallel corpus, and which one a user means. It also holds the sample."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from piecework.corpus.fields import fold, listing
from piecework.errors import InputError

_FORMAT_SUFFIXES = re.compile(r"(\.(txt|jsonl?|csv|tsv|parquet|xlsx))?(\.(gz|zst|zstd|bz2|xz))?$", re.I)


@cache
def _sample() -> dict[str, Any]:
    return tomllib.loads(files("piecework.analysis").joinpath("parallel_sample.toml").read_text("utf-8"))


def sample_texts() -> dict[str, list[str]]:
    return {name: each["text"].splitlines() for name, each in _sample()["languages"].items()}


def sample_label() -> str:
    return str(_sample()["label"])


def names_of_files(paths: Sequence[str]) -> list[str]:
    """The part of each path that differs: `eng_Latn.dev`, `news.en` and `en/a.txt` name their language."""
    steps = [re.split(r"[./\\]", _FORMAT_SUFFIXES.sub("", os.path.abspath(path), count=1)) for path in paths]
    for end in (0, -1):
        while all(len(each) > 1 and each[end] == steps[0][end] for each in steps):
            for each in steps:
                del each[end]
    names = [".".join(each) for each in steps]
    seen: dict[str, str] = {}
    for name, path in zip(names, paths, strict=True):
        if name in seen:
            raise InputError(f"{seen[name]} and {path} both name the language '{name}'; keep one")
        seen[name] = path
    return names


def matches(wanted: str, names: Collection[str]) -> list[str]:
    """By spelling; else in any case; else by a code without its script or region, or by its other names."""
    return (
        [name for name in names if name == wanted]
        or [name for name in names if fold(name) == fold(wanted)]
        or [name for name in names if _known(wanted) in (_known(name), _known(re.split("[-_]", name)[0]))]
    )


def one_match(wanted: str, names: Collection[str]) -> str:
    found = matches(wanted, names)
    if len(found) != 1:
        problem = f"'{wanted}' fits several languages" if found else f"there is no language '{wanted}'"
        raise InputError(f"{problem}; choose from {listing((name,) for name in found or names)}")
    return found[0]


def names_a_language(name: str) -> bool:
    """Whether it is a language of the sample, or has the form of a code, as `es-419` and `eng_Latn` do."""
    code = re.fullmatch(r"[a-z]{2,3}([-_]([A-Z][a-z]{3}|[A-Za-z]{2}|[0-9]{3})){0,2}", name)
    return code is not None or _known(re.sub(r" \([A-Za-z]+\)$", "", name)) in map(
        fold, _sample()["languages"]
    )


def _known(name: str) -> str:
    """One spelling for all the names of a language of the sample."""
    for language, each in _sample()["languages"].items():
        if fold(name) in map(fold, each["codes"]):
            return fold(language)
    return fold(name)
