"""Every row of the table, on every kernel, gives its reference's IDs, spans and decoded text."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data import DATA

from conformance import strategies
from conformance.checks import OPTIONS, check_decoding, check_encoding, check_ids, check_pieces
from conformance.digests import batches, digest, expected_digests
from conformance.inputs import INPUTS
from conformance.traps import TRAPS, around

RARE = "".join(
    map(chr, [*range(0x780, 0x7B0, 3), *range(0xA000, 0xA480, 67), *range(0x20000, 0x2A000, 2731)])
)


def some_added(reference):
    """The first and last few added tokens, and the first few of those that are special."""
    added, special = list(reference.added), list(reference.special)
    return list(dict.fromkeys([*added[:4], *special[:8], *added[-2:]]))


def traps(reference):
    texts = [text for group in TRAPS.values() for text in group]
    return texts + [text for token in some_added(reference) for text in around(token)]


def sample(texts, chars):
    """The positions of some of the texts, with at most `chars` characters in all."""
    chosen = []
    for at in random.Random(0).sample(range(len(texts)), len(texts)):
        if len(texts[at]) <= chars:
            chosen.append(at)
            chars -= len(texts[at])
    assert chosen, "an input needs some short documents"
    return sorted(chosen)


def test_the_kernel_and_vocabulary_are_the_ones_asked_for(tokenizer, reference, kernel):
    assert tokenizer.info().kernel == kernel
    assert [stage for stage in tokenizer.info().stages if stage.native == (kernel == "python")] == []
    assert tokenizer.special_tokens == reference.special
    assert tokenizer.vocab_size == reference.ids[-1] + 1


def test_traps(tokenizer, reference):
    check_encoding(tokenizer, reference, [*traps(reference), " ".join(reference.added)])


def test_spans(tokenizer, reference):
    check_pieces(tokenizer, reference, traps(reference))


def test_decoding(tokenizer, reference, row, full):
    known = set(reference.ids)
    encoded = reference.encode_batch(INPUTS["mixtures"](reference)[:50], add_special=True, parse_special=True)
    # Rare characters fall apart into bytes, which out of order are not UTF-8.
    fragments = [id for id in set(reference.encode(RARE)) & known if "\ufffd" in reference.decode([id])]
    assert bool(fragments) == row.has_bytes
    choose = random.Random(0)
    pool = [*sorted(fragments) * (400 // max(len(fragments), 1)), *choose.choices(reference.ids, k=400)]
    jumbled = [choose.choices(pool, k=6) for _ in range(200)]
    assert sum("\ufffd" in reference.decode(ids) for ids in jumbled) >= 150 * row.has_bytes
    rows = [[id for id in ids if id in known] for ids in [*encoded, *jumbled, reference.added.values()]]
    for ids in [*rows, reference.ids[:: 1 if full else 20]]:
        check_decoding(tokenizer, reference, ids)
    assert tokenizer.decode_batch(rows) == [reference.decode(ids) for ids in rows]


def test_random_texts(tokenizer, reference, full):
    @settings(max_examples=500 if full else 25)
    @given(st.lists(strategies.texts(some_added(reference)), min_size=1, max_size=4))
    def agrees(texts):
        check_encoding(tokenizer, reference, texts)
        check_pieces(tokenizer, reference, texts[:1])

    agrees()


def test_bulk(tokenizer, reference, input_name, kernel, full):
    texts = INPUTS[input_name](reference)
    expected = expected_digests(reference, texts, DATA.root)
    chosen = range(len(texts)) if kernel != "python" else sample(texts, 150_000 if full else 8_000)
    subset = [texts[at] for at in chosen]
    for options in OPTIONS:
        before, after = reference.framing() if options["add_special"] else ([], [])
        for batch in batches(subset):
            rows = tokenizer.encode_batch(subset[batch], **options)
            for at, ids in zip(chosen[batch], rows, strict=True):
                end = len(ids) - len(after)
                framed = ids[: len(before)].tolist() == before and ids[end:].tolist() == after
                if not framed or digest(ids[len(before) : end]) != expected[options["parse_special"]][at]:
                    check_ids(tokenizer, reference, texts[at], options)
                    pytest.fail(f"with {options}, document {at} differs in a batch, but not on its own")
            assert tokenizer.count_batch(subset[batch], **options).tolist() == list(map(len, rows))

    for text in [*(texts[at] for at in sample(texts, 50_000 if full else 2_000)), max(subset, key=len)]:
        ids = tokenizer.encode(text, parse_special=True)
        assert digest(ids) == expected[True][texts.index(text)]
        assert tokenizer.count(text, parse_special=True) == len(ids)
    if full:
        check_pieces(tokenizer, reference, [texts[at][:2000] for at in sample(texts, 50_000)[:5]])
