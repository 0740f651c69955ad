"""Hub repositories that are already on this machine, in our cache or in huggingface_hub's.

Ours is `hub/OWNER--NAME/`. It holds each fetched set of files in a folder named for its content, and for each
revision a record that lists one set. The record is written last, so a set is seen whole or not at all.

huggingface_hub's may hold only part of a commit. A file that is not there is known to be absent from the
repository if `.no_exist/COMMIT/` names it, or if the listing `trees/COMMIT.json` does not.
"""

import os

from piecework.catalog.layouts import LAYOUTS, settings_for, settings_in
from piecework.errors import InputError
from piecework.files import cache_folder, replacing
from piecework.formats.kinds import CONFIG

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
        raise InputError(f"revision={revision!r} is not a branch, tag or commit; pass one such as {MAIN!r}")


def find(repo: str, revision: str | None, *, whole: bool = False) -> tuple[str, ...]:
    """Absolute paths, main file first, or nothing. With `whole`, nothing if settings may be missing."""
    return _recorded(repo, revision or MAIN) or _in_shared_cache(repo, revision or MAIN, whole)


def keep(repo: str, revision: str | None, files: dict[str, bytes]) -> tuple[str, ...]:
    import hashlib
    import shutil

    content = hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in files.values())).hexdigest()[
        :16
    ]
    folder = os.path.join(repo_folder(repo), content)
    was_there = os.path.isdir(folder)
    paths = tuple(os.path.join(folder, os.path.basename(name)) for name in files)
    try:
        for path, data in zip(paths, files.values(), strict=True):
            with replacing(path) as file:
                file.write(data)
        with replacing(_record(repo, revision or MAIN)) as file:
            file.write("".join(f"{content}/{os.path.basename(name)}\n" for name in files).encode())
    except BaseException:
        if not was_there:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    return paths


def _is_word(text: str, punctuation: str) -> bool:
    return bool(text) and text.isascii() and all(letter.isalnum() or letter in punctuation for letter in text)


def repo_folder(repo: str) -> str:
    return os.path.abspath(os.path.join(cache_folder(), "hub", repo.replace("/", "--")))


def _record(repo: str, revision: str) -> str:
    return os.path.join(repo_folder(repo), revision.replace("/", "%") + ".files")


def _words(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            return file.read(4096).decode().split()
    except (OSError, ValueError):
        return []


def _recorded(repo: str, revision: str) -> tuple[str, ...]:
    record = _record(repo, revision)
    paths = tuple(os.path.join(os.path.dirname(record), *name.split("/")) for name in _words(record))
    return paths if all(map(os.path.isfile, paths)) else ()


def _in_shared_cache(repo: str, revision: str, whole: bool) -> tuple[str, ...]:
    """Files that transformers or `hf download` fetched, found without the slow import of their library."""
    folder = os.path.join(shared_cache(), "models--" + repo.replace("/", "--"))
    commit = next(iter(_words(os.path.join(folder, "refs", revision))), revision)
    snapshot = os.path.join(folder, "snapshots", commit)
    listed = _listing(os.path.join(folder, "trees", f"{commit}.json"))

    def is_here(name: str) -> bool:
        return os.path.isfile(os.path.join(snapshot, name))

    def is_absent(name: str) -> bool:
        return (
            name not in listed if listed else os.path.exists(os.path.join(folder, ".no_exist", commit, name))
        )

    # Older releases of `hf download` leave no listing. What they fetched is whole if it has the config.
    if whole and not (is_here(CONFIG) or is_absent(CONFIG)):
        return ()
    for layout in LAYOUTS:
        if all(map(is_here, layout)):
            if (
                whole
                and listed
                and not all(is_here(name) or is_absent(name) for name in settings_for(layout[0]))
            ):
                break
            return tuple(os.path.join(snapshot, name) for name in layout) + settings_in(snapshot, layout[0])
        if not any(map(is_absent, layout)):  # a lesser layout counts only if the better are absent
            break
    return ()


def _listing(path: str) -> set[str]:
    """The names of a commit's files, or none if they are not known."""
    try:
        with open(path, "rb") as file:
            import json

            tree = json.load(file)
        return set(tree["files"]) if tree["format_version"] == 1 else set()
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return set()


def shared_cache() -> str:
    setting = os.environ.get
    home = setting("HF_HOME") or os.path.join(setting("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    folder = setting("HF_HUB_CACHE") or setting("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.abspath(os.path.expandvars(os.path.expanduser(folder)))
