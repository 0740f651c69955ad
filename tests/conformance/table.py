"""The tokenizers under test. A row added here goes through every conformance test and input."""

import gzip
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fetch_data import byte_alphabet, ensure
from support.data import DATA, vocab_file
from support.makers import KIMI_PATTERN, LLAMA3, LLAMA4, QWEN, QWEN35
from support.references import Reference, SentencePiece, Tekken, Tiktoken, Tokenizers


@dataclass(frozen=True)
class Row:
    """Both parts are functions, so that only the rows that run are fetched."""

    source: Callable[[], Path | str]
    """What `piecework.load` is given. A name is found in the vocabulary folder."""
    reference: Callable[[], Reference]
    has_bytes: bool = True
    """Whether some of its tokens are parts of characters."""


def published(file, library=Tokenizers, *, has_bytes=True):
    """A file that piecework and its reference library both open."""
    return Row(lambda: vocab_file(file), lambda: library(vocab_file(file)), has_bytes)


def converted(recipe):
    return Row(recipe.tokenizer_json, lambda: Tokenizers(recipe.tokenizer_json()))


def ranked(recipe):
    return Row(lambda: vocab_file(recipe.file), recipe.reference)


def openai(name, ranks_of=None):
    """An encoding that shares another's ranks can only be asked for by name."""
    file = f"{ranks_of or name}.tiktoken"
    return Row(
        lambda: name if ranks_of else vocab_file(file), lambda: Tiktoken.openai(name, vocab_file(file))
    )


def _gpt2_pair():
    """vocab.json and merges.txt in a folder of their own, where no tokenizer.json can be preferred."""
    files = [vocab_file("gpt2/vocab.json"), vocab_file("gpt2/merges.txt")]

    def copy(_, out):
        out.mkdir()
        for file in files:
            shutil.copy(file, out)

    return ensure(DATA.root, "converted/gpt2-pair", copy)


def _clip():
    """CLIP's own merges, in the tokenizer.json that transformers builds around them."""
    file = vocab_file("clip/merges.txt.gz")

    def convert(_, out):
        from transformers import CLIPTokenizer

        lines = gzip.decompress(file.read_bytes()).decode().split("\n")
        merges = [tuple(line.split()) for line in lines[1:48_895]]  # the model uses only these
        letters = list(byte_alphabet())
        tokens = [*letters, *(letter + "</w>" for letter in letters), *map("".join, merges)]
        vocab = {token: id for id, token in enumerate([*tokens, "<|startoftext|>", "<|endoftext|>"])}
        CLIPTokenizer(vocab, merges).backend_tokenizer.save(str(out), pretty=False)

    return ensure(DATA.root, "converted/clip.json", convert)


_KIMI_NAMES = {151_643: "[BOS]", 151_644: "[EOS]", 151_645: "<|im_end|>", 151_897: "[UNK]", 151_898: "[PAD]"}


def _kimi_folder():
    """Kimi's layout around Qwen's ranks, which are as rich in Han."""
    file = vocab_file("qwen.tiktoken")
    config = {
        "auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]},
        "added_tokens_decoder": {id: {"content": text, "special": True} for id, text in _KIMI_NAMES.items()},
    }

    def copy(_, out):
        out.mkdir()
        shutil.copy(file, out / "tiktoken.model")
        (out / "tokenizer_config.json").write_text(json.dumps(config))

    return ensure(DATA.root, "converted/kimi", copy)


def _kimi_reference():
    special = {_KIMI_NAMES.get(id, f"<|reserved_token_{id}|>"): id for id in range(151_643, 151_899)}
    return Tiktoken(vocab_file("qwen.tiktoken"), KIMI_PATTERN, special)


ROWS = {
    "gpt2": published("gpt2/tokenizer.json"),
    "gpt2-pair": Row(_gpt2_pair, lambda: Tokenizers(vocab_file("gpt2/tokenizer.json"))),
    "roberta": published("roberta-base/tokenizer.json"),
    "smollm2": published("SmolLM2-135M-Instruct/tokenizer.json"),
    "modernbert": published("ModernBERT-base/tokenizer.json"),
    "whisper": published("whisper-tiny/tokenizer.json"),
    "llama3-json": converted(LLAMA3),
    "qwen-json": converted(QWEN),
    "llama3.1": published("llama3.1/tokenizer.json"),
    "qwen3": published("qwen3/tokenizer.json"),
    "gpt-oss": published("gpt-oss/tokenizer.json"),
    "deepseek-v3": published("deepseek-v3/tokenizer.json"),
    "deepseek-v4": published("deepseek-v4/tokenizer.json"),
    "gemma3": published("gemma3/tokenizer.json"),
    "clip": Row(_clip, lambda: Tokenizers(_clip())),
    "cl100k_base": openai("cl100k_base"),
    "o200k_base": openai("o200k_base"),
    "o200k_harmony": openai("o200k_harmony", ranks_of="o200k_base"),
    "r50k_base": openai("r50k_base"),
    "p50k_base": openai("p50k_base"),
    "p50k_edit": openai("p50k_edit", ranks_of="p50k_base"),
    "llama3": ranked(LLAMA3),
    "llama4": ranked(LLAMA4),
    "qwen": ranked(QWEN),
    "qwen3.5": ranked(QWEN35),
    "kimi": Row(_kimi_folder, _kimi_reference),
    "tekken": published("tekken/tekken.json", Tekken),
    "bert": published("bert-base-uncased/tokenizer.json", has_bytes=False),
    "bert-txt": published(
        "bert-base-uncased/vocab.txt", partial(Tokenizers.vocab_txt, lowercase=True), has_bytes=False
    ),
    "mbert": published("bert-base-multilingual-cased/tokenizer.json", has_bytes=False),
    "t5": published("t5-small/tokenizer.json", has_bytes=False),
    "t5-model": published("t5-small/spiece.model", SentencePiece, has_bytes=False),
    "xlm-r": published("xlm-roberta-base/tokenizer.json", has_bytes=False),
    "xlm-r-model": published("xlm-roberta-base/sentencepiece.bpe.model", SentencePiece, has_bytes=False),
    "mistral-v1": published("mistral-v1/tokenizer.model", SentencePiece),
    "mistral-v3": published("mistral-v3/tokenizer.model", SentencePiece),
}

_REPEATS = {
    "bert",
    "mbert",
    "xlm-r",
    "xlm-r-model",
    "mistral-v1",
    "llama3.1",
    "qwen3",
    "gpt-oss",
    "deepseek-v4",
}
QUICK_ROWS = [name for name in ROWS if name not in _REPEATS]
"""What `make test` runs. Each of the others has the pipeline of a row that is here."""
