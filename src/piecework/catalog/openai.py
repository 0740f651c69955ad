"""OpenAI's encodings and model names, and the places where an encoding's rank file may already be.

Nothing here opens a rank file. The reader checks its SHA-256, and only when the compiled tables are missing.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from piecework.files import cache_folder

GPT2_REPO = "openai-community/gpt2"


class RankFile(NamedTuple):
    name: str
    size: int
    tiktoken_name: str
    """Its name in tiktoken's cache: the SHA-1 of its URL."""


_R50K = RankFile("r50k_base.tiktoken", 835_554, "0ea1e91bbb3a60f729a8dc8f777fd2fc07cd8df4")
_P50K = RankFile("p50k_base.tiktoken", 836_186, "ec7223a39ce59f226a68acc30dc1af2788490e15")
_CL100K = RankFile("cl100k_base.tiktoken", 1_681_126, "9b5ad71b2ce5302211f9c61530b329a4922fc6a4")
_O200K = RankFile("o200k_base.tiktoken", 3_613_922, "fb374d419588a4632f3f557e76b4b70aebbca790")

ENCODINGS = {
    "o200k_base": _O200K,
    "o200k_harmony": _O200K,
    "cl100k_base": _CL100K,
    "p50k_base": _P50K,
    "p50k_edit": _P50K,
    "r50k_base": _R50K,
}

_GPT3 = ("ada", "babbage", "curie", "davinci")
_GPT3_FORMS = ("{}", "text-{}-001", "text-similarity-{}-001", "text-search-{}-doc-001")
_MODELS_BY_ENCODING = {
    "o200k_base": ("gpt-5", "gpt-4.1", "gpt-4o", "gpt-4o-mini", "o1", "o3", "o4-mini"),
    "o200k_harmony": ("gpt-oss-20b", "gpt-oss-120b"),
    "cl100k_base": (
        *("gpt-4", "gpt-4-turbo", "gpt-3.5", "gpt-3.5-turbo", "gpt-35-turbo", "davinci-002", "babbage-002"),
        *("text-embedding-3-large", "text-embedding-3-small", "text-embedding-ada-002"),
    ),
    "p50k_base": (
        *("text-davinci-002", "text-davinci-003", "davinci-codex", "cushman-codex"),
        *("code-davinci-001", "code-davinci-002", "code-cushman-001", "code-cushman-002"),
    ),
    "p50k_edit": ("text-davinci-edit-001", "code-davinci-edit-001"),
    "r50k_base": (
        *(form.format(size) for form in _GPT3_FORMS for size in _GPT3),
        *("code-search-ada-code-001", "code-search-babbage-code-001"),
    ),
}
MODELS = {model: encoding for encoding, models in _MODELS_BY_ENCODING.items() for model in models}

_VARIANT_STARTS = {
    "o200k_base": (
        "gpt-5-",
        "gpt-5.",
        "gpt-4.5-",
        "gpt-4.1-",
        "gpt-4o-",
        "chatgpt-4o-",
        "o1-",
        "o3-",
        "o4-mini-",
    ),
    "o200k_harmony": ("gpt-oss-",),
    # Not all of `gpt-4-`: that would count `gpt-4-o` and `gpt-4-1` with an encoding that is not theirs.
    "cl100k_base": (
        *("gpt-4-0", "gpt-4-1106", "gpt-4-32k", "gpt-4-turbo-", "gpt-4-vision", "gpt-4-base"),
        *("gpt-3.5-turbo-", "gpt-35-turbo-"),
    ),
}


def encoding_of_variant(name: str) -> str | None:
    """The encoding of a dated model (`gpt-4o-2024-08-06`) or a fine-tuned one (`ft:gpt-4o:acme::id`)."""
    if "/" in name:
        return None
    model = name.split(":")[1] if name.startswith("ft:") else name
    by_start = (encoding for encoding, starts in _VARIANT_STARTS.items() if model.startswith(starts))
    return MODELS.get(model) or next(by_start, None)


def find(encoding: str) -> str | None:
    """The first copy on `PIECEWORK_PATH`, in our cache or in tiktoken's."""
    return on_search_path(encoding) or next(cached_copies(encoding), None)


def on_search_path(encoding: str) -> str | None:
    """Any file of the right name counts: the user put it there, and should hear if it is damaged."""
    file = ENCODINGS[encoding]
    for folder in filter(None, os.environ.get("PIECEWORK_PATH", "").split(os.pathsep)):
        for name in (file.name, file.tiktoken_name):
            path = os.path.abspath(os.path.join(os.path.expanduser(folder), name))
            if os.path.isfile(path):
                return path
    return None


def cached_copies(encoding: str) -> Iterator[str]:
    """Copies of the right size. A cache is disposable, so any other is passed over."""
    file = ENCODINGS[encoding]
    paths = [cache_path(encoding)]
    if folder := _tiktoken_cache():
        paths.append(os.path.abspath(os.path.join(folder, file.tiktoken_name)))
    for path in paths:
        if os.path.isfile(path) and os.path.getsize(path) == file.size and os.access(path, os.R_OK):
            yield path


def cache_path(encoding: str) -> str:
    return os.path.abspath(os.path.join(cache_folder(), "encodings", ENCODINGS[encoding].name))


def _tiktoken_cache() -> str:
    """Empty where the user has turned that cache off."""
    for variable in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"):
        if variable in os.environ:
            return os.environ[variable]
    # As tempfile chooses, without the import, which costs more than the rest of a load.
    temporary = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
    return os.path.join(temporary, "data-gym-cache")
