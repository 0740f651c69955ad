"""A GGUF file's tokenizer as tokenizer.json, run by tokenizers."""

import base64
import random

import pytest
import tokenizers
from support import small
from support.charsmaps import charsmap
from support.conversions import PROSE, about, refusal, sample_texts
from support.gguf_files import write_gguf

import piecework
from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS

TEXTS = [*sample_texts(15), "a</s> the<u>lower <s>"]
WORDS = sorted({word[:end] for word in f"▁{PROSE}".replace(" ", " ▁").split() for end in range(2, 8)} - {"▁"})
PIECES = [*sorted(set(PROSE.replace(" ", "▁"))), *WORDS]
ONE_OF_EACH_FAMILY = list({family: name for name, family in PRE_TOKENIZERS.items()}.values())


def scored(model, extra=(), **entries):
    """Four special tokens, then `extra` byte tokens, then pieces with no two scores alike."""
    tokens = ["<unk>", "<s>", "</s>", "<u>", *extra, *PIECES]
    types = [2, 3, 3, 4, *[6] * len(extra), *[1] * len(PIECES)]
    scores = [-rank / 8 for rank in random.Random(0).sample(range(8, 8 + len(tokens)), len(tokens))]
    ids = {"unknown_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return loaded(model=model, tokens=tokens, token_type=types, scores=scores, **ids, **entries)


def loaded(**entries):
    return piecework.load(write_gguf("./some.gguf", **entries))


def check(source):
    assert source.save("out.json").differences == ()
    theirs = tokenizers.Tokenizer.from_file("out.json")
    for text in TEXTS:
        assert theirs.encode(text).ids == source.encode(text, add_special=True, parse_special=True), ascii(
            text
        )
    ids = source.encode(PROSE)
    assert theirs.decode(ids, skip_special_tokens=False) == source.decode(ids)


@pytest.mark.parametrize("pre", ONE_OF_EACH_FAMILY)
def test_bpe(pre):
    model = small.byte_bpe(random.Random(0), "".join(TEXTS)[::3] + PROSE * 9, 400)
    tokens, merges = [*model["vocab"], "<s>", "</s>", "<u>"], list(map(" ".join, model["merges"]))
    types = [1] * len(model["vocab"]) + [3, 3, 4]
    bos = tokens.index("<s>")
    check(loaded(model="gpt2", pre=pre, tokens=tokens, merges=merges, token_type=types, bos_token_id=bos))


@pytest.mark.parametrize("entries", [{}, {"add_space_prefix": False}, {"metaspace__prepend_scheme": "first"}])
def test_spm(entries):
    check(scored("llama", [f"<0x{byte:02X}>" for byte in range(256)], **entries))


@pytest.mark.parametrize("lowercase", [True, False])
def test_wpm(lowercase):
    tokens = ["[UNK]", "[CLS]", "[SEP]", *(piece for piece in PIECES if piece != "▁"), "▁\u1112", "▁T"]
    ids = {"unknown_token_id": 0, "bos_token_id": 1, "seperator_token_id": 2}
    types = [3] * 3 + [1] * (len(tokens) - 3)
    check(loaded(model="bert", tokens=tokens, token_type=types, normalizer__lowercase=lowercase, **ids))


@pytest.mark.parametrize("squeezes", [True, False])
def test_ugm(squeezes):
    check(scored("t5", add_space_prefix=True, remove_extra_whitespaces=squeezes))


def test_a_charsmap_needs_consent():
    table = base64.b64decode(charsmap({"Ａ": "a", "Ａ\u0301": "e"}))
    lost = about(refusal(scored("t5", precompiled_charsmap=table), "out.json"), "charsmap")
    assert lost.source_ids != lost.written_ids
