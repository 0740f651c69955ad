"""Compare a piecework tokenizer with its reference on short texts, and report the smallest that differs."""

from itertools import pairwise, takewhile

import pytest
from support.references import repaired

OPTIONS = [{"add_special": add, "parse_special": parse} for add in (False, True) for parse in (False, True)]
SHRINK_CHARS = 20_000_000


def shrink(text, fails):
    """A part of `text` that still fails, and from which, unless the budget ran out, no character can go."""
    size, budget = len(text) // 2, SHRINK_CHARS
    while size:
        before, at = len(text), 0
        while at < len(text) and budget > 0:
            shorter = text[:at] + text[at + size :]
            budget -= len(text)
            if fails(shorter):
                text = shorter
            else:
                at += size
        if size > 1 or len(text) == before:
            size //= 2
    return text


def require_equal(what, text, ours, theirs):
    """Fail unless `ours(text) == theirs(text)`, showing both answers for the shrunk text."""
    __tracebackhide__ = True
    if ours(text) != theirs(text):
        small = shrink(text, lambda part: ours(part) != theirs(part))
        pytest.fail(
            f"{what} differ on {small!a:.2000} (shrunk from {len(text)} characters)\n"
            f"  piecework: {ours(small)!a:.2000}\n  reference: {theirs(small)!a:.2000}"
        )


def check_ids(tokenizer, reference, text, options):
    require_equal(
        f"with {options}, IDs",
        text,
        lambda part: tokenizer.encode(part, **options),
        lambda part: reference.encode(repaired(part), **options),
    )


def check_decoding(tokenizer, reference, ids):
    for skip in (False, True):
        require_equal(
            f"with skip_special={skip}, decoded texts",
            ids,
            lambda part, skip=skip: tokenizer.decode(part, skip_special=skip),
            lambda part, skip=skip: reference.decode(part, skip_special=skip),
        )


def check_encoding(tokenizer, reference, texts):
    """Every way to get IDs or their number gives the reference's, under every option."""
    for options in OPTIONS:
        expected = reference.encode_batch(list(map(repaired, texts)), **options)
        for text, ids in zip(texts, expected, strict=True):
            if (found := tokenizer.encode(text, **options)) != ids:
                check_ids(tokenizer, reference, text, options)
            assert found == ids, f"with {options}, IDs differ on {text!a}, but only the first time"
            assert tokenizer.count(text, **options) == len(ids), ascii(text)
        assert tokenizer.encode_batch(texts, **options).tolist() == expected
        assert tokenizer.count_batch(texts, **options).tolist() == list(map(len, expected))


def check_pieces(tokenizer, reference, texts):
    """Pieces carry the reference's IDs and, wherever it places them rightly, its spans."""
    for options in OPTIONS:
        for text in texts:
            pieces = tokenizer.pieces(text, **options)
            assert [piece.id for piece in pieces] == reference.encode(repaired(text), **options), ascii(text)
            assert all(0 <= piece.start <= piece.end <= len(text) for piece in pieces), ascii(text)
            if (expected := _placed(reference, text, options)) is not None:
                assert _triples(pieces) == expected, f"with {options}, spans differ on {text!a:.2000}"
            elif not options["add_special"]:
                check_misplaced(_triples(pieces), reference, text, options)


def check_misplaced(found, reference, text, options):
    """For a text that the reference misplaces. It still places the words before and after the trouble, and
    the tokens between those must lie between them and cover every letter there.
    """
    spaces = [at for at, character in enumerate(text) if character == " "]
    heads = (_placed(reference, text[:at], options) for at in reversed(spaces))
    tails = (_placed(reference, text[at:], options, at) for at in spaces)
    head = _same_ids(next(filter(None, heads), []), found)
    # A text's first token may stand for an added prefix.
    tail = _same_ids(next(filter(None, tails), [])[:0:-1], found[len(head) :][::-1])[::-1]
    middle = found[len(head) : len(found) - len(tail)]
    assert found == head + middle + tail, f"with {options}, spans differ on {text!a:.2000}"

    start, end = head[-1][1] if head else 0, tail[0][2] if tail else len(text)
    assert all(start <= first and last <= end for _, first, last in middle), ascii(text)
    covered = {at for _, first, last in found for at in range(first, last)}
    letters = (at for at in range(start, end) if text[at].isalpha() and reference.encode(text[at]))
    assert [at for at in letters if at not in covered] == [], ascii(text)


def _triples(pieces):
    return [(piece.id, piece.start, piece.end) for piece in pieces]


def _placed(reference, text, options, shift=0):
    """The reference's ID, start and end for each token. None if it misplaces them."""
    if (spans := reference.spans(repaired(text), **options)) is None:
        return None
    index, ids = _original_indexes(text), reference.encode(repaired(text), **options)
    return [
        (id, shift + index[start], shift + index[end]) for id, (start, end) in zip(ids, spans, strict=True)
    ]


def _same_ids(theirs, ours):
    return [a for a, _ in takewhile(lambda pair: pair[0][0] == pair[1][0], zip(theirs, ours, strict=False))]


def _original_indexes(text):
    """For each index into `repaired(text)`, the index into `text`: a surrogate pair there is two here."""
    joined = {at for at, (a, b) in enumerate(pairwise(text), 1) if "\ud800" <= a < "\udc00" <= b < "\ue000"}
    return [at for at in range(len(text) + 1) if at not in joined]
