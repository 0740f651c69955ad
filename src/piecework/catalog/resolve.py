"""Decide what a source is, and hand it to the module that finds that kind.

A `Path`, or a string that starts like a path, is local. Any other string is tried as a built-in, an encoding,
a model name, an existing path, then a hub ID. A name that fits none is an error, never its nearest neighbour.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Literal, NamedTuple

from piecework.catalog import hub_cache, local, openai
from piecework.catalog.builtins import BUILTINS
from piecework.errors import DownloadError, FileAccessError, InputError, NotFoundError
from piecework.files import StrPath

_HUB_ALIASES = {"gpt2": openai.GPT2_REPO, "gpt-2": openai.GPT2_REPO}
_HOSTED_ONLY = ("claude", "gemini")
_HUB_PAGE = "https://huggingface.co/"
_FILE_SUFFIXES = (".json", ".txt", ".tiktoken", ".model", ".bpe", ".gguf")

# Likeness to one of our names, as difflib measures it. The hub's few IDs without an owner, such as `gpt2-xl`,
# all fall below the first, so a name that reaches it is a slip and not worth a request.
_CERTAIN_SLIP = 0.75
_POSSIBLE_SLIP = 0.6

SourceKind = Literal["builtin", "encoding", "hub", "file"]


class Source(NamedTuple):
    """Where a tokenizer is on this machine."""

    name: str
    """What the caller called it."""
    kind: SourceKind
    files: tuple[str, ...] = ()
    """Absolute paths, main file first."""
    encoding: str | None = None
    """The OpenAI encoding whose special tokens apply; two encodings may share one file."""


def names() -> tuple[str, ...]:
    """Every name that is neither a path, a hub ID, nor a dated or fine-tuned variant of a model."""
    return (*BUILTINS, *_HUB_ALIASES, *openai.ENCODINGS, *openai.MODELS)


def names_here() -> list[str]:
    """The encodings and hub repositories that load with no download, whichever program fetched them."""
    from piecework.catalog import hub

    aliases = {repo: alias for alias, repo in reversed(_HUB_ALIASES.items())}
    repos = [repo for repo in hub.cached_repositories() if hub_cache.is_repo_id(repo) and _cached(repo, None)]
    return [*filter(openai.find, openai.ENCODINGS), *(aliases.get(repo, repo) for repo in repos)]


def locate(source: StrPath, *, revision: str | None = None, offline: bool = False) -> Source:
    """Find a tokenizer's files, downloading them only if they are not here yet."""
    return _locate(*classify(source, revision), revision, offline)


def locate_name(name: str, *, download: bool = False) -> Source | None:
    """Like `locate` for a name from a stranger, which is never a path. None if it needs a download."""
    kind, target = classify_name(name)
    is_here = kind == "builtin" or (_cached(target, None) if kind == "hub" else openai.find(target))
    return _locate(name, kind, target, None, not download) if is_here or download else None


def classify_name(name: str) -> tuple[SourceKind, str]:
    """Its kind, and the built-in, encoding or repository that it stands for. The disk is not consulted."""
    if found := _listed(name) or (None if name.endswith(_FILE_SUFFIXES) else _patterned(name)):
        return found
    kinds = "name an encoding (o200k_base), an OpenAI model (gpt-4o) or a hub ID (owner/name), but no path"
    raise NotFoundError(f"no tokenizer named {name!r:.200}; {kinds}")


def is_local(source: StrPath) -> bool:
    """Whether `locate` takes it for a path."""
    return classify(source, None)[1] == "file"


def _locate(name: str, kind: SourceKind, target: str, revision: str | None, offline: bool) -> Source:
    if kind == "builtin":
        return Source(name, kind)
    if kind == "file":
        return Source(name, kind, local.find_files(target))
    if kind == "hub":
        return Source(
            name, kind, _cached(target, revision) or _download(name, target, revision, offline=offline)
        )
    if not (path := openai.find(target)):
        from piecework.catalog import openai_download

        path = openai_download.download(target, offline=offline)
    return Source(name, kind, (path,), target)


def fetch(source: StrPath, *, revision: str | None = None, from_file: StrPath | None = None) -> Source:
    """Like `locate`, but makes sure of a checked and current copy."""
    name, kind, target = classify(source, revision)
    if kind == "encoding":
        from piecework.catalog import openai_download

        path = (
            openai_download.secure(target)
            if from_file is None
            else openai_download.install(target, from_file)
        )
        return Source(name, kind, (path,), target)
    if from_file is not None:
        raise InputError(
            f"{name!r} is not an OpenAI encoding, and only those have a hash to check a file against; "
            f"load {os.fspath(from_file)} by its path instead"
        )
    if kind != "hub":
        return locate(source)
    try:
        return Source(name, kind, _download(name, target, revision, update=True))
    except DownloadError:
        if files := _cached(target, revision):
            _warn(f"{target} could not be downloaded, so the copy that was here is kept; it may be older")
            return Source(name, kind, files)
        raise


def classify(source: StrPath, revision: str | None) -> tuple[str, SourceKind, str]:
    """The source as text, its kind, and the built-in, encoding, path or repository that it stands for."""
    name = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"{source!r:.60} is not a tokenizer's name or path; pass one such as 'gpt2'")
    is_path = not isinstance(source, str) or name.startswith((".", "~", "/", "\\")) or os.path.isabs(name)
    kind: SourceKind
    kind, target = ("file", name) if is_path else _name_or_path(name)
    if revision is not None:
        if kind != "hub":
            raise InputError(
                f"a revision cannot apply to {name!r}: only hub repositories have revisions",
                "leave it out",
            )
        hub_cache.check_revision(revision)
    return name, kind, target


def _listed(name: str) -> tuple[SourceKind, str] | None:
    if name in BUILTINS:
        return "builtin", name
    if name in _HUB_ALIASES:
        return "hub", _HUB_ALIASES[name]
    if name in openai.ENCODINGS or name in openai.MODELS:
        return "encoding", openai.MODELS.get(name, name)
    return None


def _patterned(name: str) -> tuple[SourceKind, str] | None:
    if encoding := openai.encoding_of_variant(name):
        return "encoding", encoding
    return ("hub", name) if hub_cache.is_repo_id(name) else None


def _name_or_path(name: str) -> tuple[SourceKind, str]:
    if found := _listed(name):
        return found
    if name.startswith(_HUB_PAGE):
        raise NotFoundError(f"a tokenizer cannot be a URL; pass its hub ID, the owner/name after {_HUB_PAGE}")
    # Variants are matched by their start, so they yield to a file such as `gpt-4o-tuned.json`.
    if os.path.lexists(name) or name.endswith(_FILE_SUFFIXES):
        return "file", name
    if found := _patterned(name):
        return found
    if "," in name:
        raise NotFoundError(f"no tokenizer named {name!r}; to use several, name each one separately")
    if "/" in name or os.sep in name:
        return "file", name
    raise _unknown(name, _nearest(name, _POSSIBLE_SLIP))


def _cached(repo: str, revision: str | None) -> tuple[str, ...]:
    """The whole set of files, or nothing."""
    if files := hub_cache.recall(repo, revision):
        return files
    from piecework.catalog import hub

    with suppress(hub.NotCachedError, NotFoundError, FileAccessError):  # our cache may be read-only
        files = hub.tokenizer_files(hub.Repository(repo, revision, offline=True))
        hub_cache.remember(repo, revision, files)
    return files


def _download(
    name: str, repo: str, revision: str | None, *, offline: bool = False, update: bool = False
) -> tuple[str, ...]:
    from piecework.catalog import hub

    may_be_slip = "/" not in repo
    if may_be_slip and name.lower().startswith(_HOSTED_ONLY):
        raise NotFoundError(
            f"{name!r} has no public tokenizer",
            "for an estimate of its count, use `piecework budget -m MODEL` or `count_request`",
        )
    if may_be_slip and (near := _nearest(name, _CERTAIN_SLIP)):
        raise _unknown(name, near)
    try:
        files = hub.tokenizer_files(hub.Repository(repo, revision, offline=offline, update=update))
    except (hub.NoRepositoryError, DownloadError) as error:
        near = _nearest(name, _POSSIBLE_SLIP) if may_be_slip else None
        if may_be_slip and isinstance(error, hub.NoRepositoryError):
            raise _unknown(name, near) from error
        if near:
            raise DownloadError(f"{error}; or did you mean {near!r}?") from error
        raise
    hub_cache.remember(repo, revision, files)
    return files


def _warn(message: str) -> None:
    import logging

    logging.getLogger("piecework").warning("piecework: %s", message)


def _nearest(name: str, likeness: float) -> str | None:
    import difflib

    lowered = name.lower()
    if f"{lowered}_base" in openai.ENCODINGS:
        return f"{lowered}_base"
    return next(iter(difflib.get_close_matches(lowered, names(), n=1, cutoff=likeness)), None)


def _unknown(name: str, near: str | None) -> NotFoundError:
    kinds = "pass a path, an encoding (o200k_base), an OpenAI model (gpt-4o) or a hub ID (owner/name)"
    return NotFoundError(f"no tokenizer named {name!r}; " + (f"did you mean {near!r}?" if near else kinds))
