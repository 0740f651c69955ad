"""Take charge of an output folder: one run at a time, for one recipe, and never over another's files."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from piecework.errors import FileAccessError, InputError
from piecework.shards import journal, layouts, manifest, recipes
from piecework.shards.journal import Journal
from piecework.shards.manifest import Manifest, Recipe
from piecework.version import __version__

_LOCK, _RECIPE = "lock", "recipe.json"


def is_output(name: str, format: str) -> bool:
    """Whether a run in `format` may write a file of this name."""
    if format == "nanogpt":
        return name in (manifest.NAME, "train.bin", "val.bin", "meta.pkl")
    layout = layouts.LAYOUTS[format]
    match = re.fullmatch(r"(?:train|val)-\d{5,}-\d{4,}(\..*)", name)
    return match[1] in (layout.data_suffix, layout.index_suffix) if match else name == manifest.NAME


@contextmanager
def claimed(folder: str, recipe: Recipe) -> Iterator[Journal | None]:
    """The journal of a run in `folder`, new or resumed; or None if that run has already finished."""
    work, final = os.path.join(folder, journal.FOLDER), os.path.join(folder, manifest.NAME)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InputError(f"{folder} is a file, but shards go in a folder; choose another name")
    if os.path.exists(final) and not os.path.exists(work):  # no lock is taken: the folder may be read-only
        recipes.require_same(manifest.read(final).recipe, recipe, folder)
        yield None
        return
    with _locked(folder, work):
        log = None
        try:
            if os.path.exists(final):
                recipes.require_same(manifest.read(final).recipe, recipe, folder)
                _clear(work)
            else:
                log = _begin(folder, work, recipe)
            yield log
        finally:
            _remove_runs(work)
            if log and not journal.receipt_paths(work):  # nothing to keep, so any command may try next
                _clear(work)


def publish(log: Journal, attempt: str, result: Manifest, joined: list[str]) -> None:
    """Move the files named `joined` out of `attempt`, and end the run by giving the folder its manifest."""
    folder = os.path.dirname(log.work)
    _refuse_foreign(folder, log.work, result.recipe.format)
    log.store(attempt, manifest.NAME, manifest.dump(result))
    for name in joined:
        os.replace(os.path.join(attempt, name), os.path.join(folder, name))
    _sync(folder)
    os.replace(os.path.join(log.work, manifest.NAME), os.path.join(folder, manifest.NAME))
    _sync(folder)
    _clear(log.work)


def _begin(folder: str, work: str, recipe: Recipe) -> Journal:
    # Another release may divide the input differently.
    recipe = replace(recipe, options={"release": __version__, **recipe.options})
    _remove_runs(work)
    # A run that was killed before its first receipt has left nothing to agree with.
    if journal.receipt_paths(work) and os.path.exists(path := os.path.join(work, _RECIPE)):
        recipes.require_same(manifest.read(path).recipe, recipe, folder)
    _refuse_foreign(folder, work, recipe.format)
    run = os.path.join(work, f"run-{os.urandom(8).hex()}")
    os.mkdir(run)
    log = Journal(work, run, work if recipe.format == "nanogpt" else folder)
    log.store(run, _RECIPE, manifest.dump(Manifest(recipe, 0, ())))
    return log


def _refuse_foreign(folder: str, work: str, format: str) -> None:
    ours = {file.name for path in journal.receipt_paths(work) for file in journal.read_receipt(path).files()}
    if os.path.exists(path := os.path.join(work, manifest.NAME)):
        ours.update(file.name for file in manifest.read(path).files())
    for name in sorted(os.listdir(folder)):
        if is_output(name, format) and name not in ours:
            raise InputError(
                f"{os.path.join(folder, name)} is in the way, and this run did not write it; move it, or use "
                "another folder"
            )


@contextmanager
def _locked(folder: str, work: str) -> Iterator[None]:
    """The system frees the lock however its holder ends. A lock on a file since deleted guards nothing."""
    path = os.path.join(work, _LOCK)
    while True:
        os.makedirs(work, exist_ok=True)
        with open(path, "ab") as file:
            _lock(file, folder)
            if not (os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno()))):
                continue
            try:
                yield
            finally:
                if os.listdir(work) == [_LOCK]:
                    os.unlink(path)
                file.close()  # on NFS, a deleted file stays in its folder while it is open
                with suppress(OSError):
                    os.rmdir(work)
            return


def _lock(file: BinaryIO, folder: str) -> None:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise FileAccessError(
            f"another run is writing in {folder}; wait for it to end, or use another folder"
        ) from None
    except OSError as error:
        raise FileAccessError(
            f"cannot lock {folder}: {error.strerror}; use a file system that is mounted with flock support"
        ) from error


def _remove_runs(work: str) -> None:
    for name in os.listdir(work):
        if name.startswith("run-"):
            # The rename shuts out workers that are still writing, so that the folder can be emptied.
            ended = os.path.join(work, f"run-{os.urandom(8).hex()}")
            with suppress(OSError):
                os.rename(os.path.join(work, name), ended)
            for path in (ended, os.path.join(work, name)):
                shutil.rmtree(path, ignore_errors=True)


def _clear(work: str) -> None:
    _remove_runs(work)
    for entry in list(os.scandir(work)):
        if entry.name != _LOCK and entry.is_file():
            os.unlink(entry.path)


def _sync(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some file systems cannot sync a folder
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
