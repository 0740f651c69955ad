"""OpenAI's encodings, by their own names and by their models', exactly as tiktoken 0.14 resolves them."""

from piecework.catalog import openai
from piecework.compat.tiktoken.encoding import Encoding
from piecework.compat.tiktoken.ranks import MissingKeyError
from piecework.errors import InputError
from piecework.loading import load
from piecework.spec import patterns

_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_PATTERNS = {
    **dict.fromkeys(["gpt2", "r50k_base", "p50k_base", "p50k_edit"], _R50K),
    "cl100k_base": patterns.CL100K.source,
    **dict.fromkeys(["o200k_base", "o200k_harmony"], patterns.O200K.source),
}

_MODELS = openai.MODELS | {"gpt2": "gpt2", "gpt-2": "gpt2"}

# Looser than the catalog's, which refuses look-alikes: code that ran on tiktoken must get the same answers.
# The first that matches wins, so `ft:gpt-4o` comes before `ft:gpt-4`.
_MODEL_STARTS = {
    "o200k_base": (
        "o1-",
        "o3-",
        "o4-mini-",
        "gpt-5",
        "gpt-4.5-",
        "gpt-4.1-",
        "gpt-4o-",
        "chatgpt-4o-",
        "ft:gpt-4o",
    ),
    "o200k_harmony": ("gpt-oss-",),
    "cl100k_base": (
        *("gpt-4-", "gpt-3.5-turbo-", "gpt-35-turbo-"),
        *("ft:gpt-4", "ft:gpt-3.5-turbo", "ft:davinci-002", "ft:babbage-002"),
    ),
}

_loaded: dict[str, Encoding] = {}


def list_encoding_names() -> list[str]:
    return list(_PATTERNS)


def get_encoding(encoding_name: str) -> Encoding:
    """The same object for each call with one name. Its rank file is found, or fetched, as `load` would."""
    if not isinstance(encoding_name, str) or encoding_name not in _PATTERNS:
        raise InputError(
            f"{encoding_name!r:.60} is not an encoding; use one of {', '.join(_PATTERNS)}, "
            "or encoding_for_model for a model's name"
        )
    if encoding_name not in _loaded:
        # GPT-2's ranks are r50k_base's.
        tokenizer = load("r50k_base" if encoding_name == "gpt2" else encoding_name)
        encoding = Encoding._published(encoding_name, _PATTERNS[encoding_name], tokenizer)
        _loaded.setdefault(encoding_name, encoding)  # of threads that race, all get the winner's
    return _loaded[encoding_name]


def encoding_name_for_model(model_name: str) -> str:
    by_start = (encoding for encoding, starts in _MODEL_STARTS.items() if model_name.startswith(starts))
    if encoding := _MODELS.get(model_name) or next(by_start, None):
        return encoding
    raise MissingKeyError(
        f"{model_name!r:.60} is not a known OpenAI model; name its encoding to get_encoding"
    )


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))
