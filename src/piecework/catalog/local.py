"""From a path to the files of one tokenizer: a folder's best set, or a file with its companion.

Names only say where to look. What a file is, its first bytes decide, so that model weights are refused
without being loaded.
"""

import os
import stat

from piecework.errors import FileAccessError, FormatError, InputError, LimitError, NotFoundError
from piecework.files import require_local
from piecework.formats.kinds import (
    HEAD_BYTES,
    MAX_FILE_BYTES,
    MODEL_CONFIG,
    READABLE,
    SETTINGS,
    Kind,
    kind_of,
    sniff,
)

LAYOUTS: tuple[tuple[str, ...], ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("encoder.json", "vocab.bpe"),
    ("tokenizer.model",),
    ("spiece.model",),
    ("tekken.json",),
    ("vocab.txt",),
    ("original/tokenizer.model",),
    ("tiktoken.model",),
    ("qwen.tiktoken",),
)
"""The sets of files that make a tokenizer, best first, and in each the main file first.

sentencepiece.bpe.model is left out: the models that have one, such as XLM-R, renumber its pieces.
"""

KIND_SETS: tuple[tuple[Kind, ...], ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("SentencePiece",),
    ("tekken.json",),
    ("tiktoken ranks",),
    ("GGUF",),
    ("vocab.txt",),
)
"""The same choice by content, for files that have been renamed."""


def find_files(given: str) -> tuple[str, ...]:
    """Absolute paths, main file first."""
    path = os.path.abspath(os.path.expanduser(given))
    if os.path.isdir(path):
        files = _in_folder(path)
        for file in files:
            _checked_kind(file)
        return files + _settings_in(path, files[0])
    if not os.path.exists(path):
        raise _missing(given, path)
    kind = _checked_kind(path)
    kinds = next((kinds for kinds in KIND_SETS if kind in kinds), (kind,))
    files = tuple(path if wanted == kind else _companion(path, kind, wanted) for wanted in kinds)
    if kinds[0] in ("vocab.txt", "vocab.json"):  # they do not even say how text is cased, or split
        return files + _settings_in(os.path.dirname(path), files[0])
    return files


def read_tokenizer_part(path: str) -> bytes:
    """The whole of a file, or of a GGUF file only the metadata."""
    try:
        with open(path, "rb") as file:
            if file.peek(4).startswith(b"GGUF"):
                from piecework.formats.gguf.metadata import metadata_bytes

                return metadata_bytes(file.read, path)
            _check_size(path, size := os.fstat(file.fileno()).st_size)
            return file.read(size) + file.read()  # a size spares copying it all after the peek
    except OSError as error:
        raise _unreadable(path, error) from error


def _checked_kind(path: str) -> Kind:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(f"{path} is a pipe or a device, not a file; save its content to a file first")
        kind = kind_of(_head(path), path)
    except OSError as error:
        raise _unreadable(path, error) from error
    if kind != "GGUF":
        _check_size(path, status.st_size)
    return kind


def _check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"{path} has {size:,} bytes, but a tokenizer file has at most {MAX_FILE_BYTES:,}; pass {READABLE}"
        )


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(HEAD_BYTES)


def _in_folder(folder: str) -> tuple[str, ...]:
    for layout in LAYOUTS:
        paths = tuple(os.path.join(folder, name) for name in layout)
        if all(map(os.path.isfile, paths)):
            return paths
    by_kind = _survey(folder)
    for kinds in KIND_SETS:
        if all(kind in by_kind for kind in kinds):
            return tuple(_only(by_kind[kind], kind, folder) for kind in kinds)
    raise NotFoundError(f"{folder} holds no tokenizer; pass a folder with {READABLE}")


def _companion(path: str, kind: Kind, wanted: Kind) -> str:
    """The file beside `path` that completes it: `my-merges.txt` for `my-vocab.json`, or else by content."""
    folder, name = os.path.split(path)
    for own, other in ((own, other) for layout in LAYOUTS for own in layout for other in layout):
        twin = os.path.join(folder, name.removesuffix(own) + other)
        if own != other and name.endswith(own) and os.path.isfile(twin) and _checked_kind(twin) == wanted:
            return twin
    if found := _survey(folder).get(wanted):
        return _only(found, wanted, folder)
    raise FormatError(f"{path} is a {kind}, which is half of a tokenizer; put its {wanted} beside it")


def _survey(folder: str) -> dict[Kind, list[str]]:
    """The folder's files by their content, leaving out what is foreign or unreadable."""
    try:
        paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[0] != "."]
    except OSError as error:
        raise _unreadable(folder, error) from error
    by_kind: dict[Kind, list[str]] = {}
    for path in filter(os.path.isfile, paths):
        try:
            kind = sniff(_head(path))
        except OSError:
            continue
        # transformers' added_tokens.json has the shape of a vocabulary, but holds only the extra tokens.
        if isinstance(kind, str) and os.path.basename(path) not in SETTINGS:
            by_kind.setdefault(kind, []).append(path)
    return by_kind


def _only(paths: list[str], kind: Kind, folder: str) -> str:
    if len(paths) > 1:
        listed = ", ".join(map(os.path.basename, paths[:3])) + (", ..." if len(paths) > 3 else "")
        raise InputError(
            f"{folder} holds {len(paths)} {kind} files ({listed}); name the one you mean, "
            "or give each tokenizer its own folder"
        )
    return paths[0]


def _missing(given: str, path: str) -> NotFoundError:
    import difflib

    require_local(given)
    folder, name = os.path.split(path)
    try:
        near = difflib.get_close_matches(name, set(os.listdir(folder)) - {name}, n=1, cutoff=0.8)
    except OSError:
        near = []
    remedy = f"did you mean {os.path.join(os.path.dirname(given), near[0])!r}?" if near else "check the path"
    return NotFoundError(f"no file or folder at {given!r}; {remedy}")


def _unreadable(path: str, error: OSError) -> FileAccessError:
    return FileAccessError(f"cannot read {path}: {error.strerror}; check the path and its permissions")


def settings_for(main: str) -> tuple[str, ...]:
    """The names of the files that may add to this one. A tokenizer.json needs no class from config.json."""
    return (
        SETTINGS if os.path.basename(main) in ("tokenizer.json", MODEL_CONFIG) else (*SETTINGS, MODEL_CONFIG)
    )


def _settings_in(folder: str, main: str) -> tuple[str, ...]:
    return tuple(filter(os.path.isfile, (os.path.join(folder, name) for name in settings_for(main))))
