"""From a name or a path to a `Tokenizer`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from piecework import catalog, engine
from piecework.catalog import Source
from piecework.files import StrPath
from piecework.tokenizer import Tokenizer

if TYPE_CHECKING:
    from piecework.spec import Spec


def load(
    source: StrPath,
    *,
    revision: str | None = None,
    offline: bool = False,
    pattern: str | None = None,
    lowercase: bool | None = None,
) -> Tokenizer:
    """Open a tokenizer.

    A `Path`, or a string that starts like a path, is a local file or folder. Any other string is tried as
    a built-in, an encoding (`o200k_base`), a model name (`gpt-4o`), an existing path, then a hub ID.
    Whatever has been fetched once loads without the network.

    `revision` picks a branch, tag or commit of a hub repository. `offline` forbids downloads. `pattern` is
    the split pattern, by name or as a regex, for files that do not record theirs.
    """
    found = catalog.locate(source, revision=revision, offline=offline)
    if found.kind == "builtin":
        from piecework.catalog.builtins import builtin_spec

        return Tokenizer(engine.from_spec(builtin_spec(found.name, pattern=pattern), "built-in"), found.name)

    def read(contents: list[bytes]) -> tuple[Spec, str]:
        from piecework.formats.detect import read_files
        from piecework.formats.source import File

        return read_files(
            list(map(File, found.files, contents)),
            pattern=pattern,
            encoding=found.encoding,
            lowercase=lowercase,
        )

    runner = engine.from_files(found.files, (pattern, found.encoding, lowercase), read)
    return Tokenizer(runner, found.name, found.files)


def fetch(name: str, *, revision: str | None = None, from_file: StrPath | None = None) -> Source:
    """Download a tokenizer now, so that `load(name)` needs no network later, and say where its files are.

    A hub repository is brought up to date if the hub can be reached. `from_file` installs an OpenAI encoding
    from a copy of its rank file, once its SHA-256 has been checked.
    """
    return catalog.fetch(name, revision=revision, from_file=from_file)
