"""A file in a case is `[kind, value]`, where the kind names a writer."""

from pathlib import Path
from typing import Any

from fuzz.mutation import Mutator
from fuzz.writers import Unwritable, written
from piecework import catalog
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.spec import Spec
from piecework.spec.packed import Packer


def mutate_file(file: list[Any], mutator: Mutator, donor: list[Any] | None) -> None:
    """Mostly its value changes. Otherwise it turns into plain bytes, and those change."""
    kind, value = file
    if kind != "bytes" and mutator.chance(0.85):
        file[1] = mutator.tree(value, donor and donor[1])
        return
    try:
        file[:] = "bytes", mutator.data(written(kind, value)).decode("latin-1")
    except Unwritable:
        file[:] = "json", value


def write_files(folder: Path, files: dict[str, list[Any]]) -> None:
    for name, file in files.items():
        (folder / name).write_bytes(written(*file))


def spec_in(folder: Path, options: dict[str, Any], packer: Packer | None = None) -> Spec:
    """As `load` reads it, without the cache."""
    files = [File(path, catalog.read_tokenizer_part(path)) for path in catalog.locate(folder).files]
    return read_files(files, encoding=None, packer=packer, **{"pattern": None} | options)[0]
