"""What an unfinished run has done, kept in a hidden folder beside its shards.

    lock                  held by the run that is under way
    recipe.json           what the shards are made from
    done-JOB-STEP.json    a receipt for the shards of one step of a job
    manifest.json         the last receipt, for the files that join others
    run-ID/               files that are being written; one folder for each attempt inside it

A file is synced, then its receipt is stored, and only then does it get its name. So a file that no receipt
names is not ours, and a receipt counts only once its files are in place. Everything moves in from `run-ID`,
which the next run deletes: a worker that outlives its run can change nothing.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from piecework.errors import FileAccessError, FormatError
from piecework.files import read_bytes
from piecework.shards.manifest import StoredFile, StoredShard, parse_shard

FOLDER = ".piecework-unfinished"


@dataclass(frozen=True, slots=True)
class Receipt:
    shards: tuple[StoredShard, ...]
    bad_records: int | None
    """In the whole job. Only its last step has a number."""

    def files(self) -> list[StoredFile]:
        return [file for shard in self.shards for file in (shard.data, shard.index) if file]


@dataclass(frozen=True, slots=True)
class Journal:
    work: str
    run: str
    destination: str
    """Where finished shards go."""

    @contextmanager
    def attempt(self) -> Iterator[str]:
        """A private folder to write in."""
        folder = os.path.join(self.run, os.urandom(8).hex())
        try:
            os.mkdir(folder)
        except FileNotFoundError as error:
            raise FileAccessError(
                f"cannot find {self.run}, where this run writes; leave that folder alone, and on a cluster "
                "write to a file system that every worker has at the same path"
            ) from error
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def done(self, job: int) -> list[Receipt]:
        """The job's first steps, as far as they are complete."""
        receipts: list[Receipt] = []
        while os.path.exists(path := os.path.join(self.work, _name(job, len(receipts)))):
            receipt = read_receipt(path)
            if not all(map(self._in_place, receipt.files())):
                break
            receipts.append(receipt)
        return receipts

    def record(self, attempt: str, job: int, step: int, receipt: Receipt) -> None:
        self.store(attempt, _name(job, step), json.dumps(asdict(receipt)).encode())
        for file in reversed(receipt.files()):  # an index first, so that IDs never appear without it
            os.replace(os.path.join(attempt, file.name), os.path.join(self.destination, file.name))

    def store(self, attempt: str, name: str, data: bytes) -> None:
        with open(os.path.join(attempt, name), "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, os.path.join(self.work, name))

    def _in_place(self, file: StoredFile) -> bool:
        path = os.path.join(self.destination, file.name)
        return os.path.isfile(path) and os.path.getsize(path) == file.bytes


def is_complete(receipts: list[Receipt]) -> bool:
    return bool(receipts) and receipts[-1].bad_records is not None


def receipt_paths(work: str) -> list[str]:
    return [os.path.join(work, name) for name in os.listdir(work) if name.startswith("done-")]


def read_receipt(path: str) -> Receipt:
    try:
        entry = json.loads(read_bytes(path))
        return Receipt(tuple(map(parse_shard, entry["shards"])), entry["bad_records"])
    except (ValueError, KeyError, TypeError) as error:
        raise FormatError(f"{path} is damaged, so this run cannot go on; use another folder") from error


@contextmanager
def writing_to(folder: str) -> Iterator[None]:
    """Reports the system's refusals as expected failures."""
    try:
        yield
    except OSError as error:
        raise FileAccessError(
            f"cannot write in {folder}: {error.strerror or error}; make room or mend that, and the same "
            "command finishes the rest"
        ) from error


def _name(job: int, step: int) -> str:
    return f"done-{job:05}-{step:04}.json"
