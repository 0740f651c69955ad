"""Small tokenizers in every format that we read, each as `{name: [kind, value]}` with its main file first."""

import base64
import random
from typing import Any

from support import small
from support.charsmaps import charsmap
from support.pipelines import ITEMS, random_document
from support.specs import RULES

from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from piecework.spec import patterns
from piecework.spec.alphabet import unspell
from piecework.spec.models import byte_token

Files = dict[str, list[Any]]

_TEMPLATE = "{{ bos_token }}{% for m in messages %}<s>{{ m.role }}: {{ m['content'] | trim }}\n{% endfor %}"
_CLASSES = ["LlamaTokenizer", "T5Tokenizer", "BertTokenizerFast", "Qwen2Tokenizer", "RobertaTokenizer"]


def random_files(rng: random.Random) -> tuple[Files, dict[str, Any]]:
    """The files, and the options that `load` needs for them."""
    make = rng.choice([_json] * 4 + [_sentencepiece, _gguf] * 2 + [_ranks, _tekken, _pair, _vocab_txt])
    files = make(rng)
    options = {_ranks: {"pattern": rng.choice(["gpt2", "o200k", r"\w+|\W"])}, _vocab_txt: {"lowercase": True}}
    return files | (_settings(rng) if rng.random() < 0.3 else {}), options.get(make, {})


def _flags(rng: random.Random, *names: str) -> dict[str, bool]:
    return {name: rng.random() < 0.5 for name in names}


def _json(rng: random.Random) -> Files:
    document = random_document(rng)
    if document["model"]["type"] == "Unigram" and rng.random() < 0.5:  # ties that rounding settles
        for entry in document["model"]["vocab"]:
            entry[1] = -0.1 * rng.randint(1, 6)
    return {"tokenizer.json": ["json", document]}


def _bytes_model(rng: random.Random) -> dict[str, Any]:
    return small.byte_bpe(rng, "".join(rng.choices(ITEMS, k=40)), 50)


def _encoded_tokens(rng: random.Random) -> list[str]:
    tokens = [*(bytes([byte]) for byte in range(256)), *map(unspell, _bytes_model(rng)["vocab"])]
    return [base64.b64encode(token).decode() for token in dict.fromkeys(tokens)]


def _ranks(rng: random.Random) -> Files:
    lines = [f"{token} {rank}" for rank, token in enumerate(_encoded_tokens(rng))]
    return {"tokenizer.model": ["lines", lines]}


def _tekken(rng: random.Random) -> Files:
    vocab = [{"rank": rank, "token_bytes": token} for rank, token in enumerate(_encoded_tokens(rng))]
    config = {"default_vocab_size": len(vocab) + 20, "default_num_special_tokens": 22, "version": "v7"}
    document = {"config": config | {"pattern": patterns.O200K.source}, "vocab": vocab}
    if rng.random() < 0.7:
        document["special_tokens"] = [{"rank": 0, "token_str": "<unk>"}, {"rank": 1, "token_str": "<s>"}]
    return {"tekken.json": ["json", document]}


def _pair(rng: random.Random) -> Files:
    model = _bytes_model(rng)
    vocab = model["vocab"] | {name: len(model["vocab"]) + at for at, name in enumerate(["<s>", "</s>"])}
    merges = ["#version: 0.2", *map(" ".join, model["merges"])]
    return {"vocab.json": ["json", vocab], "merges.txt": ["lines", merges]}


def _vocab_txt(rng: random.Random) -> Files:
    tokens = [mark + piece for piece in _pieces(rng) for mark in ("", "##") if piece.strip()]
    return {"vocab.txt": ["lines", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *tokens]]}


def _pieces(rng: random.Random) -> list[str]:
    items = ["▁", "▁", *rng.sample(ITEMS, 12)]
    longer = ("".join(rng.choices(items, k=rng.choice([2, 2, 3]))) for _ in range(40))
    return list(dict.fromkeys([*"".join(items), *longer]))


def _scored(rng: random.Random, fallback: bool, types: list[int]) -> list[tuple[str, float, int]]:
    entries = [("<unk>", 0.0, 2), ("<s>", 0.0, 3), ("</s>", 0.0, 3)]
    entries += [(byte_token(byte), 0.0, 6) for byte in range(256 * fallback)]
    return entries + [(piece, -0.7 * rng.randint(1, 9), rng.choice(types)) for piece in _pieces(rng)]


def _charsmap(rng: random.Random) -> str:
    return charsmap(dict(rng.sample(list(RULES.items()), 2))) if rng.random() < 0.4 else ""


def _sentencepiece(rng: random.Random) -> Files:
    kind = rng.choice([1, 1, 2, 2, 2, 3, 4])
    fallback = kind != 3 and rng.random() < 0.3
    entries = _scored(rng, fallback, [1] * 12 + [4] + [5] * (kind != 3 and rng.random() < 0.3))
    trainer = {"model_type": kind, "byte_fallback": fallback, "unk_surface": "?", "bos_piece": "<s>"}
    rules = _flags(rng, "add_dummy_prefix", "remove_extra_whitespaces")
    fields = {
        "pieces": [{"piece": piece, "score": score, "type": type} for piece, score, type in entries],
        "trainer_spec": trainer | {"treat_whitespace_as_suffix": rng.random() < 0.2},
        "normalizer_spec": rules | {"escape_whitespaces": True, "precompiled_charsmap": _charsmap(rng)},
    }
    return {"tokenizer.model": ["sentencepiece", fields]}


def _gguf(rng: random.Random) -> Files:
    entries = {"model": rng.choice(["llama", "gpt2", "bert", "t5"]), "bos_token_id": 1, "unknown_token_id": 0}
    entries |= _flags(rng, "add_bos_token", "add_eos_token", "add_space_prefix", "remove_extra_whitespaces")
    if entries["model"] == "gpt2":
        model = _bytes_model(rng)
        entries["pre"] = rng.choice(list(PRE_TOKENIZERS))
        entries |= {"tokens": list(model["vocab"]), "merges": list(map(" ".join, model["merges"]))}
    else:
        columns = zip(*_scored(rng, rng.random() < 0.3, [1] * 12 + [4, 5]), strict=True)
        entries |= dict(zip(("tokens", "scores", "token_type"), map(list, columns), strict=True))
    if entries["model"] == "t5":
        entries["precompiled_charsmap"] = list(base64.b64decode(_charsmap(rng)))
    named = {f"tokenizer.ggml.{key}": value for key, value in entries.items()}
    return {"a.gguf": ["gguf", named | {"general.name": "made up", "tokenizer.chat_template": _TEMPLATE}]}


def _settings(rng: random.Random) -> Files:
    token = {"content": "<x>", **_flags(rng, "special", "normalized", "lstrip", "rstrip", "single_word")}
    config = {"bos_token": "<s>", "eos_token": token, "additional_special_tokens": ["<y>"], "extra_ids": 3}
    config |= _flags(rng, "add_bos_token", "add_eos_token", "add_prefix_space", "legacy", "do_lower_case")
    config["chat_template"] = rng.choice([_TEMPLATE, [{"name": "default", "template": _TEMPLATE}]])
    if rng.random() < 0.5:
        config["tokenizer_class"] = rng.choice(_CLASSES)
    if rng.random() < 0.5:
        config["added_tokens_decoder"] = {str(rng.choice([1, 900])): dict(token)}
        return {"tokenizer_config.json": ["json", config], "chat_template.jinja": ["lines", [_TEMPLATE]]}
    return {
        "tokenizer_config.json": ["json", config],
        "added_tokens.json": ["json", {"ab ": 901, "<x>": 900}],
        "special_tokens_map.json": [
            "json",
            {"pad_token": "<pad>", "extra_special_tokens": {"a_token": "<a>"}},
        ],
    }


def random_weights(rng: random.Random) -> Files:
    """A table with a row for each byte, alone or as one shard of a model."""
    dtype, width = rng.choice([("F32", 2), ("F16", 4), ("BF16", 4)])
    header = {
        "__metadata__": {"format": "pt"},
        "wte.weight": {"dtype": dtype, "shape": [256, width], "data_offsets": [0, 2048]},
        "z.bias": {"dtype": "F32", "shape": [512], "data_offsets": [2048, 4096]},
    }
    if rng.random() < 0.5:
        return {"model.safetensors": ["safetensors", header]}
    index = {"weight_map": dict.fromkeys(["wte.weight", "z.bias"], "a.safetensors")}
    return {"model.safetensors.index.json": ["json", index], "a.safetensors": ["safetensors", header]}
