"""From a name or a path to a local safetensors file that holds a model's embedding table."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from piecework.catalog import hub_cache, resolve
from piecework.catalog.builtins import file_of
from piecework.errors import DownloadError, InputError, NotFoundError, Remedy
from piecework.files import StrPath, read_bytes, replacing, require_local
from piecework.formats.safetensors import INDEX, SINGLE, damaged, find_matrix, find_shard, header_of

if TYPE_CHECKING:
    from piecework.catalog.hub import Repository

TOY = "toy-words"
TOY_FILE = os.path.splitext(file_of(TOY))[0] + ".safetensors"
_NAME_THEM = Remedy("name a model's safetensors file, folder or hub ID with", "weights", "SOURCE")
_USE_ANOTHER = f"use the tokenizer gpt2 (real weights) or {TOY} (a toy table, offline)"
_BLOCK_BYTES = 2**24


class Weights(NamedTuple):
    path: str
    tensor: str | None
    """The table's name, if it is known by now."""
    label: str


def source_for(name: str, files: tuple[str, ...]) -> StrPath:
    """Where the weights are that go with the tokenizer of this name and these files."""
    if name == TOY and not files:
        return TOY
    if files:
        # The name alone cannot tell: `Path("gpt2")` is a folder.
        _, kind, repo = resolve.classify(name, None)
        if kind == "hub" and repo.replace("/", "--") + os.sep in files[0]:
            return name
        if kind != "encoding" and _candidates(folder := os.path.dirname(files[0])):
            return folder
    raise NotFoundError(f"{name!r} comes with no weights", _NAME_THEM, _USE_ANOTHER)


def locate(source: StrPath, tensor: str | None, revision: str | None, *, offline: bool) -> Weights:
    """Find the table's file, downloading the table only if it is not here yet."""
    require_local(source)
    if isinstance(source, str) and source.endswith(".safetensors") and not source.startswith("~"):
        source = source if os.path.isabs(source) else os.path.join(os.curdir, source)
    name, kind, target = resolve.classify(source, revision)
    if kind == "file":
        return _local(os.path.expanduser(target), tensor)
    if kind == "hub":
        return _from_hub(target, revision, tensor, offline=offline)
    if name == TOY:
        return Weights(TOY_FILE, tensor, TOY)
    raise NotFoundError(f"{name!r} comes with no weights", _NAME_THEM, _USE_ANOTHER)


def _candidates(folder: str) -> list[str]:
    import glob

    usual = [name for name in (SINGLE, INDEX) if os.path.isfile(os.path.join(folder, name))]
    return (
        usual[:1]
        or sorted(glob.glob("*.safetensors.index.json", root_dir=folder))
        or sorted(glob.glob("*.safetensors", root_dir=folder))
    )


def _local(path: str, tensor: str | None) -> Weights:
    if os.path.isdir(path):
        names = _candidates(path)
        if not names:
            raise NotFoundError(f"{path} holds no safetensors file; name a folder with {SINGLE} or {INDEX}")
        if len(names) > 1:
            raise InputError(
                f"{path} holds {len(names)} sets of weights, such as {names[0]}",
                Remedy("name one with", "weights", "FILE"),
            )
        path = os.path.join(path, names[0])
    if path.endswith(".index.json"):
        shard, tensor = find_shard(read_bytes(path), path, tensor)
        path = os.path.join(os.path.dirname(path), shard)
    return Weights(path, tensor, path)


def _from_hub(repo: str, revision: str | None, tensor: str | None, *, offline: bool) -> Weights:
    import hashlib

    key = hashlib.sha256(ascii((revision or hub_cache.MAIN, tensor)).encode()).hexdigest()[:16]
    path = os.path.join(hub_cache.repo_folder(repo), f"table-{key}.safetensors")
    if os.path.isfile(path):
        return Weights(path, tensor, repo)
    from piecework.catalog.hub import NotCachedError, Repository

    with suppress(NotCachedError, NotFoundError):  # the whole model may be here
        cached = Repository(repo, revision, offline=True)
        name, table = _holder(cached, tensor)
        return Weights(str(cached.file(name)), table, repo)
    remote = Repository(repo, revision, offline=offline)
    if remote.offline:
        raise DownloadError(
            f"the embedding table of {repo} has not been fetched, and downloads are off",
            "run this once while online",
            Remedy("name a local copy with", "weights", "PATH"),
        )
    name, table = _holder(remote, tensor)
    if not remote.serves_ranges(name):
        return Weights(str(remote.file(name, math.inf)), table, repo)
    _copy_table(remote, name, table, path)
    return Weights(path, tensor, repo)


def _holder(remote: Repository, tensor: str | None) -> tuple[str, str | None]:
    """The file that holds the table, and the table's name if it is known by now."""
    if remote.has(SINGLE):
        return SINGLE, tensor
    if not (index := remote.file(INDEX)):
        raise NotFoundError(f"{remote.repo} has neither {SINGLE} nor {INDEX}", _NAME_THEM)
    name, tensor = find_shard(read_bytes(index), f"{INDEX} in {remote.repo}", tensor)
    if not remote.has(name):
        raise NotFoundError(f"{remote.repo} has no {name}, which its index names", _NAME_THEM)
    return name, tensor


def _copy_table(remote: Repository, name: str, tensor: str | None, path: str) -> None:
    """Write the table at `path` as a safetensors file of its own. No other weights are downloaded."""
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    label = f"{name} in {remote.repo}"
    matrix = find_matrix(lambda start, end: remote.read(name, start, end), label, tensor)
    left = matrix.end - matrix.start
    bar = tqdm(desc=matrix.name, total=left, unit="B", unit_scale=True, disable=None)  # type: ignore[no-untyped-call]
    with bar, replacing(path) as file:
        file.write(header_of(matrix))
        for start in range(matrix.start, matrix.end, _BLOCK_BYTES):
            block = remote.read(name, start, min(start + _BLOCK_BYTES, matrix.end))
            left -= file.write(block)
            bar.update(len(block))
        if left:
            raise damaged(label, f"it ends {left:,} bytes before {matrix.name} does")
