"""Download a model's embedding table from the hub, and none of its other weights."""

from __future__ import annotations

from collections.abc import Iterator

from piecework.catalog import transfer
from piecework.catalog.hub_client import Repository
from piecework.catalog.hub_errors import SwitchedOffError, switched_off
from piecework.errors import NotFoundError
from piecework.files import replacing
from piecework.formats.safetensors import INDEX, SINGLE, damaged, find_matrix, find_shard, header_of


class _MissingError(NotFoundError):
    """The repository has no such file."""


def download(repo: str, revision: str | None, tensor: str | None, path: str, *, offline: bool) -> None:
    """Write the table at `path`, as a safetensors file of its own."""
    try:
        if offline:
            raise switched_off(repo, revision)
        _find_and_copy(Repository(repo, revision), tensor, path)
    except SwitchedOffError as error:
        raise SwitchedOffError(
            f"the embedding table of {repo} has not been fetched, and {error.reason}; "
            "run this once while online, or name a local copy with weights=PATH"
        ) from error


def _find_and_copy(remote: Repository, tensor: str | None, path: str) -> None:
    try:
        _copy_table(remote, SINGLE, tensor, path)
    except _MissingError:
        if (index := remote.read(INDEX)) is None:
            raise NotFoundError(
                f"{remote.repo} has neither {SINGLE} nor {INDEX}; "
                "name safetensors weights with weights=SOURCE"
            ) from None
        _copy_table(remote, *find_shard(index, f"{INDEX} in {remote.repo}", tensor), path)


def _copy_table(remote: Repository, name: str, tensor: str | None, path: str) -> None:
    label = f"{name} in {remote.repo}"
    matrix = find_matrix(lambda *span: b"".join(_chunks(remote, name, *span)), label, tensor)
    left = matrix.end - matrix.start
    with replacing(path) as file, transfer.progress(f"{remote.repo}: {matrix.name}", left) as advance:
        file.write(header_of(matrix))
        for chunk in _chunks(remote, name, matrix.start, matrix.end):
            left -= file.write(chunk)
            advance(len(chunk))
        if left:
            raise damaged(label, f"it ends {left:,} bytes before {matrix.name} does")


def _chunks(remote: Repository, name: str, start: int, end: int) -> Iterator[bytes]:
    """Those bytes of a file. A mirror that ignores ranges is read from the beginning, as far as `end`."""
    with remote.open(name, {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}) as reply:
        if reply is None:
            raise _MissingError(f"{remote.repo} has no {name}, which its index names; pass other weights")
        if reply.status_code == 416:  # the file ends before `start`
            return
        at = start if reply.status_code == 206 else 0
        for chunk in reply.iter_bytes(transfer.CHUNK_BYTES):
            yield chunk[max(start - at, 0) : end - at]
            if (at := at + len(chunk)) >= end:
                return
