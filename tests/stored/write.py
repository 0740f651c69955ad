"""Write this release's samples of what users store: python tests/stored/write.py

They go in a new folder that is named for the release. A folder is never written again.
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from unittest import mock

import piecework
from piecework.catalog import hub_cache
from piecework.shards.layouts import LAYOUTS

HERE = Path(__file__).parent
DOCUMENTS = [
    "The lower tower slowly lowered its flowers.",
    "Three naïve cats read 12 or 345 pieces there.",
    "",
    "Pieces of words,\r\n\tand words of pieces: 語 😀",
    "The slowest reader reads the lowest words.",
    "Then the other three were there.",
]
PROBE = " The newest readers  lowered 31 naïve towers ☃.\n<|end|>"
TRAINED = {
    "bpe": {"vocab_size": 280},
    "char-bpe": {"vocab_size": 70, "normalize": "nfkc"},
    "wordpiece": {"vocab_size": 90, "normalize": ["lowercase", "strip-accents"]},
    "unigram": {"vocab_size": 70, "byte_fallback": False},
    "word": {"vocab_size": 20},
    "char": {},
}
CONVERTED = {
    "bpe.tiktoken": "bpe",
    "unigram.model": "unigram",
    "vocab.txt": "wordpiece",
    "folder": "char-bpe",
}
LOAD_OPTIONS = {"bpe.tiktoken": {"pattern": "o200k"}, "vocab.txt": {"lowercase": True}}
SHARDS = [("npy", "uint16"), ("nanogpt", "uint16"), ("megatron", "uint16"), ("megatron", "int32")]
CHATS = [
    [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    for asked, answer in pairwise(filter(None, DOCUMENTS))
]
TEMPLATE = (
    "{% for m in messages %}{{ m.role + '\n' + m.content }}<|end|>{% endfor %}"
    "{{ 'assistant\n' if add_generation_prompt }}"
)


def behaviour(tokenizer):
    """What a stored tokenizer must go on doing."""
    ids = tokenizer.encode(PROBE, add_special=True, parse_special=True)
    return {
        "fingerprint": tokenizer.fingerprint,
        "vocab_size": tokenizer.vocab_size,
        "special_tokens": dict(tokenizer.special_tokens),
        "ids": [tokenizer.encode(text) for text in (*DOCUMENTS, PROBE)],
        "framed": ids,
        "decoded": tokenizer.decode(ids),
    }


def _write_tokenizers(folder):
    trained = {
        name: piecework.train(
            texts=DOCUMENTS * 2,
            algorithm=name,
            special_tokens=["[CLS]", "[SEP]"] if name == "wordpiece" else ["<|end|>"],
            **options,
        )
        for name, options in TRAINED.items()
    }
    expected = {}
    for name, algorithm in ({f"{each}.json": each for each in TRAINED} | CONVERTED).items():
        trained[algorithm].save(folder / name, allow_differences=True)
        options = LOAD_OPTIONS.get(name, {})
        expected[name] = {"options": options, "does": behaviour(piecework.load(folder / name, **options))}
    return expected


def write_shards(folder, tokenizer):
    expected = {}
    with tempfile.TemporaryDirectory() as inputs, chdir(inputs):
        Path("corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in DOCUMENTS))
        for format, dtype in SHARDS:
            name = f"{format}-{dtype}"
            options = {"format": format, "dtype": dtype, "eod": "<|end|>", "val_fraction": 0.3}
            shards = piecework.tokenize(
                tokenizer, "corpus.jsonl", folder / name, field="text", shard_size=200, **options
            )
            expected[name] = {"format": format, "dtype": dtype, "eod_id": shards.eod_id}
    return expected


def _write_chats(folder, tokenizer):
    """A chat model, and shards with a loss mask in each format."""
    tokenizer.save(source := folder / "source")
    (source / "chat_template.jinja").write_text(TEMPLATE)
    piecework.load(source).save(folder / "model")
    shutil.rmtree(source)
    model = piecework.load(folder / "model")
    for format in LAYOUTS:
        piecework.tokenize(model, texts=CHATS, folder=folder / format, format=format, eod=False)


def write(folder):
    folder.mkdir()
    tokenizers = _write_tokenizers(folder / "tokenizers")
    bpe = piecework.load(folder / "tokenizers/bpe.json")
    shards = write_shards(folder / "shards", bpe)
    _write_chats(folder / "chats", bpe)
    with mock.patch.dict("os.environ", PIECEWORK_CACHE=str(folder / "cache")):
        hub_cache.remember("acme/model", None, ("../../../tokenizers/word.json",))
    for name, entries in (("tokenizers", tokenizers), ("shards", shards)):
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        (folder / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    if (folder := HERE / piecework.__version__).exists():
        sys.exit(f"{folder} exists, and must stay as it is; raise the version first")
    write(folder)
    print(f"Now take a quiz in the lab's course, press Export, and save the file as {folder}/progress.json")
