"""Which files make a hub repository's tokenizer, remembered so that a second load need not ask.

Importing huggingface_hub takes many times as long as a load. So `hub/OWNER--NAME/REVISION.files` in our cache
lists a whole set of files, one path a line: in that library's cache, or relative to the list.
"""

import os

from piecework.errors import InputError, Remedy
from piecework.files import cache_folder, replacing

MAIN = "main"


def is_repo_id(name: str) -> bool:
    """`name` or `owner/name`, by the hub's rules, which also make it safe as a folder's name."""
    parts = name.split("/")
    return (
        len(parts) <= 2
        and all(_is_word(part, "-_.") and len(part) <= 96 and part == part.strip("-.") for part in parts)
        and "--" not in name
        and ".." not in name
    )


def check_revision(revision: object) -> None:
    if not (
        isinstance(revision, str)
        and len(revision) <= 200
        and all(_is_word(part, "-_.+@=") and part[0] != "." for part in revision.split("/"))
    ):
        raise InputError(
            f"{revision!r} is not a branch, tag or commit", Remedy("pass one, as in", "revision", MAIN)
        )


def recall(repo: str, revision: str | None) -> tuple[str, ...]:
    """Absolute paths, main file first. Nothing if any of them is gone."""
    try:
        with open(_record(repo, revision), "rb") as file:
            lines = os.fsdecode(file.read()).splitlines()
    except OSError:
        return ()
    paths = tuple(os.path.join(repo_folder(repo), line) for line in lines)
    return paths if all(map(os.path.isfile, paths)) else ()


def remember(repo: str, revision: str | None, paths: tuple[str, ...]) -> None:
    with replacing(_record(repo, revision)) as file:
        file.writelines(os.fsencode(f"{path}\n") for path in paths)


def _is_word(text: str, punctuation: str) -> bool:
    return bool(text) and text.isascii() and all(letter.isalnum() or letter in punctuation for letter in text)


def repo_folder(repo: str) -> str:
    return os.path.abspath(os.path.join(cache_folder(), "hub", repo.replace("/", "--")))


def _record(repo: str, revision: str | None) -> str:
    return os.path.join(repo_folder(repo), (revision or MAIN).replace("/", "%") + ".files")
