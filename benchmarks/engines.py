"""One adapter per tokenizer library, each through its fastest public calls.

An adapter takes a vocabulary file and returns an Engine, or raises NotImplementedError where the
library has no such algorithm. A peer that reads only tokenizer.json gets the file's converted twin.
No adapter adds BOS/EOS or other framing tokens.
"""

import base64
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from fetch_data import data_folder

LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN35_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@dataclass
class Engine:
    one: Callable[[str], Sequence[int]]
    batch: Callable[[list[str]], Any]
    flatten: Callable[[Any], Any]  # batch's result -> all IDs in order; not timed
    decode: Callable[[list[int]], str | bytes]


def _lists(rows: Any) -> Any:
    return list(chain.from_iterable(rows))


def _is_rank_file(path: Path) -> bool:
    return path.suffix == ".tiktoken" or path.parent.name == "llama3"


def _is_openai(path: Path) -> bool:
    return path.name.endswith("_base.tiktoken")


def _is_wordpiece(path: Path) -> bool:
    return path.parent.name.startswith("bert")


def _is_unigram(path: Path) -> bool:
    return path.parent.name.startswith(("t5", "xlm"))


def _require(supported: bool) -> None:
    if not supported:
        raise NotImplementedError


def _json(path: Path) -> str:
    if path.suffix == ".json":
        return str(path)
    if path.name == "spiece.model":  # its makers publish a twin
        return str(path.with_name("tokenizer.json"))
    name = path.stem if path.suffix == ".tiktoken" else path.parent.name.split("-")[0]
    return str(data_folder() / f"twins/{name}.json")


def openai_encoding(name: str, ranks: dict[bytes, int]) -> dict[str, Any]:
    """tiktoken's own definition of an encoding, without its download."""
    from tiktoken_ext import openai_public

    openai_public.load_tiktoken_bpe = lambda *args, **kwargs: ranks
    return getattr(openai_public, name)()


def piecework(path: Path, threads: int) -> Engine:
    import piecework

    tok = piecework.load(path)
    # By default tokenizers leaves special tokens out of decoded text, the unknown one among them.
    decode = partial(tok.decode, skip_special=path.suffix == ".json")
    return Engine(tok.encode, lambda texts: tok.encode_batch(texts, threads=threads), lambda b: b.ids, decode)


def tokenizers(path: Path, threads: int) -> Engine:
    _require(path.suffix == ".json")
    from tokenizers import Tokenizer

    tok = Tokenizer.from_file(str(path))
    return Engine(
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        lambda texts: tok.encode_batch_fast(texts, add_special_tokens=False),
        lambda rows: _lists(row.ids for row in rows),
        tok.decode,
    )


def tokenizers1(path: Path, threads: int) -> Engine:
    sys.path.insert(0, str(data_folder() / "tokenizers1"))
    from tokenizers import Tokenizer

    tok = Tokenizer.from_file(_json(path)).compile()
    return Engine(
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        lambda texts: tok.encode_batch(texts, add_special_tokens=False),
        lambda rows: _lists(row.ids for row in rows),
        tok.decode,
    )


def tiktoken(path: Path, threads: int) -> Engine:
    _require(_is_rank_file(path))
    import tiktoken

    ranks = {base64.b64decode(a): int(b) for a, b in map(bytes.split, path.read_bytes().splitlines())}
    if _is_openai(path):
        enc = tiktoken.Encoding(**openai_encoding(path.stem, ranks))
    else:
        pattern = QWEN35_PATTERN if path.stem == "qwen3.5" else LLAMA3_PATTERN
        enc = tiktoken.Encoding(path.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return Engine(
        enc.encode_ordinary,
        lambda texts: enc.encode_ordinary_batch(texts, num_threads=threads),
        _lists,
        enc.decode,
    )


def sentencepiece(path: Path, threads: int) -> Engine:
    _require(path.suffix == ".model" and not _is_rank_file(path))
    from sentencepiece import SentencePieceProcessor

    tok = SentencePieceProcessor(model_file=str(path))
    return Engine(tok.encode, lambda texts: tok.encode(texts, num_threads=threads), _lists, tok.decode)


def gigatoken(path: Path, threads: int) -> Engine:
    _require(not _is_wordpiece(path) and not _is_unigram(path))
    _require(not path.parent.name.startswith("SmolLM2"))  # it needs a token for every byte
    from gigatoken import Tokenizer

    if _is_openai(path):  # it cannot derive merges from Qwen 3.5's ranks, and nor can fastokens
        tok = Tokenizer.from_tiktoken(path)
    elif path.suffix == ".model" and not _is_rank_file(path):
        tok = Tokenizer.from_sentencepiece(path)
    else:
        tok = Tokenizer(_json(path))

    def flatten(rows: Any) -> Any:
        import awkward

        return awkward.flatten(rows).to_numpy()

    return Engine(
        tok.encode, lambda texts: tok.encode_batch(texts, parallel=threads > 1), flatten, tok.decode
    )


def tokie(path: Path, threads: int) -> Engine:
    from tokie import Tokenizer

    tok = Tokenizer.from_json(_json(path))
    return Engine(
        lambda text: tok.encode(text, add_special_tokens=False).ids,
        lambda texts: tok.encode_batch_flat(texts, add_special_tokens=False),
        lambda result: result[0],
        tok.decode,
    )


def fastokens(path: Path, threads: int) -> Engine:
    _require(not _is_wordpiece(path) and not _is_unigram(path))
    from fastokens import Tokenizer

    if _is_openai(path):
        tok = Tokenizer.from_tiktoken(str(path), encoding=path.stem)
    else:
        tok = Tokenizer.from_file(_json(path))
    return Engine(
        lambda text: tok.encode(text).ids,
        tok.encode_batch_flat,
        lambda result: memoryview(result[0]).cast("B").cast("I"),
        tok.decode,
    )


def nanotoken(path: Path, threads: int) -> Engine:
    _require(_is_wordpiece(path))
    from nanotoken import Tokenizer

    tok = Tokenizer(str(path))
    return Engine(
        lambda text: tok.encode(text, add_special_tokens=False),
        lambda texts: tok.encode_batch(texts, add_special_tokens=False, parallel=threads > 1),
        lambda rows: rows.ids,
        tok.decode,
    )


LIBRARIES = [
    tokenizers,
    tiktoken,
    sentencepiece,
    tokenizers1,
    gigatoken,
    fastokens,
    tokie,
    nanotoken,
    piecework,
]
ENGINES = {adapter.__name__: adapter for adapter in LIBRARIES}
