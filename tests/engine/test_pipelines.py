"""Randomly assembled byte-level pipelines against tokenizers, and their cuts against the uncut text."""

import random

import pytest
from support import small

from piecework.spec import patterns
from piecework.stages.cuts import cut_rules

ITEMS = [*"ab_A1²  \n\t.,<>|=é漢😀\u0301\u0338\u0323\u2003ﬁ각", "e\u0301", "\u1100\u1161", "'s", "ab"]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PATTERNS = [{"Regex": r"\s+"}, {"Regex": r"\w+|\."}, {"Regex": "a*"}, {"String": "."}, {"String": "ab"}]
KNOWN = [{"Regex": pattern.source} for pattern in (patterns.LLAMA3, patterns.QWEN, patterns.O200K)]


def random_document(rng):
    def flag():
        return rng.random() < 0.3

    def splitter():
        return rng.choice(
            [
                {"type": "Digits", "individual_digits": flag()},
                {"type": "Split", "pattern": rng.choice(KNOWN), "behavior": "Isolated", "invert": False},
                {
                    "type": "Split",
                    "pattern": rng.choice(PATTERNS),
                    "behavior": rng.choice(BEHAVIORS),
                    "invert": flag(),
                },
            ]
        )

    byte_level = small.BYTE_LEVEL | {"add_prefix_space": flag(), "use_regex": not flag()}
    steps = [*(splitter() for _ in range(rng.choice([0, 0, 1, 1, 2]))), byte_level]
    forms = [{"type": form} for form in rng.sample(["NFC", "NFD", "NFKC", "NFKD"], rng.choice([0, 1, 1, 2]))]
    contents = {"".join(rng.choices(ITEMS, k=rng.randint(1, 3))) for _ in range(rng.randint(0, 5))}
    model = small.byte_bpe(rng, "".join(rng.choices(ITEMS, k=80)), rng.choice([0, 60, 60]))
    added = []
    for content in sorted(contents):
        flags = {name: flag() for name in ("single_word", "lstrip", "rstrip", "normalized", "special")}
        flags["special"] &= content not in model["vocab"]  # there, we differ on purpose
        if content[0].isspace() or content[-1].isspace():  # tokenizers panics when stripped spans cross
            flags["lstrip"] = False
        added.append(small.added_token(content, rng.randrange(1000), **flags))
    return small.document(
        model,
        added_tokens=added,
        normalizer={"type": "Sequence", "normalizers": forms},
        pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
    )


def random_texts(rng, document, count):
    items = ITEMS + [token["content"] for token in document["added_tokens"]] * 3
    return [small.random_text(rng, items, rng.choice([4, 12, 60])) for _ in range(count)]


@pytest.mark.parametrize("seed", range(60))
def test_ids_equal_the_reference(seed, kernel):
    rng = random.Random(seed)
    document = random_document(rng)
    tok, texts = small.of_document(document), random_texts(rng, document, 40)
    for parse_special in (False, True):
        reference = small.reference_of(document, parse_special)
        assert tok.vocab_size == reference.get_vocab_size()
        for text in texts:
            ids = reference.encode(text).ids
            assert tok.encode(text, parse_special=parse_special) == ids, text
            assert [piece.id for piece in tok.pieces(text, parse_special=parse_special)] == ids, text


def test_no_cut_changes_an_id(monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")
    checked = 0
    for seed in range(120):
        rng = random.Random(seed)
        document = random_document(rng)
        tok = small.of_document(document)
        rules = cut_rules(tok._engine.spec)
        for text in random_texts(rng, document, 10):
            cuts = [at for at in range(1, len(text)) for a, b in rules if text[at - 1] in a and text[at] in b]
            for at in cuts[:8]:
                rows = tok.encode_batch([text[:at], text[at:], text], parse_special=True).tolist()
                assert rows[0] + rows[1] == rows[2], (seed, text, at)
                checked += 1
    assert checked > 500
