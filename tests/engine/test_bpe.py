"""Merging, against both references, on vocabularies far less orderly than trained ones."""

import random

import pytest
import tiktoken
from support import small

from piecework.spec import Spec
from piecework.spec.alphabet import spell, unspell
from piecework.spec.models import RankBpe
from piecework.spec.steps import SpellBytes

ITEMS = [*"ab éèя漢字😀"]
WHOLE_TEXT = small.BYTE_LEVEL | {"use_regex": False}


def words(rng, items):
    """Short ones, and some on either side of each length at which the kernel changes its method."""
    short = [small.random_text(rng, items, 12) for _ in range(60)]
    lengths = (14, 15, 16, 17, 96, 97, 127, 128, 129, 4200)
    return short + ["".join(rng.choices(rng.sample(items, 2), k=length)) for length in lengths]


@pytest.mark.parametrize("seed", range(30))
def test_listed_merges_in_any_order(seed, kernel):
    rng = random.Random(seed)
    items = rng.sample(ITEMS, rng.randint(2, 5))
    model = small.byte_bpe(
        rng, "".join(rng.choices(items, k=70)), 90, missing=rng.choice(["", "", "a", "æ©"])
    )
    model |= {
        "ignore_merges": seed % 3 == 0,
        "unk_token": rng.choice([None, "?", "b"]),
        "fuse_unk": seed % 5 < 2,
    }
    model["merges"] += rng.choices(model["merges"], k=3) if model["merges"] else []
    if seed % 2:
        rng.shuffle(model["merges"])
    document = small.document(model, pre_tokenizer=WHOLE_TEXT)
    tok, reference = small.of_document(document), small.reference_of(document)
    spelled = [unspell(token).decode(errors="ignore") for token in model["vocab"]]
    for text in words(rng, items) + spelled[256:]:
        assert tok.encode(text) == reference.encode(text).ids, text


@pytest.mark.parametrize("seed", range(30))
def test_ranked_tokens_in_any_order(seed, kernel):
    rng = random.Random(seed)
    items = rng.sample(ITEMS, rng.randint(2, 5))
    tokens = list(small.byte_bpe(rng, "".join(rng.choices(items, k=70)), 90)["vocab"])
    tokens += {spell((item * 7).encode()) for item in items[:1]} - set(tokens)  # no merge may reach it
    if seed % 2:
        rng.shuffle(tokens)
    vocab = {token: id for id, token in enumerate(tokens)}
    tok = small.of_spec(Spec(RankBpe(vocab), splitters=(SpellBytes(),)))
    ranks = {unspell(token): id for token, id in vocab.items()}
    reference = tiktoken.Encoding("small", pat_str="(?s).+", mergeable_ranks=ranks, special_tokens={})
    for text in [*words(rng, items), items[0] * 7]:
        assert tok.encode(text) == reference.encode(text), text


def test_text_never_merges_into_a_special_token(kernel):
    model = small.byte_bpe(random.Random(0), "", 0)
    model["merges"] = [["<", "s"], ["<s", ">"]]
    model["vocab"] |= {"<s": 256, "<s>": 257}
    added = [small.added_token("<s>", 257, special=True)]
    tok = small.of_document(small.document(model, pre_tokenizer=WHOLE_TEXT, added_tokens=added))
    assert tok.encode("<s>") == [256, ord(">")]
    assert tok.encode("<s>", parse_special=True) == [257]
    assert [piece.id for piece in tok.pieces("<s>")] == [256, ord(">")]
