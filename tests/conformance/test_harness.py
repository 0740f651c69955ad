"""The suite's own short cuts are sound, and it notices a difference."""

import pytest
import tokenizers
from support.references import Tokenizers

from conformance.checks import check_misplaced, require_equal
from conformance.digests import digest, expected_digests

TEXTS = ["a b", "", "a <end> b", "<end b", "b<end>"]


def words(tmp_path, vocabulary):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save(str(tmp_path / "words.json"))
    return Tokenizers(tmp_path / "words.json")


def test_a_difference_is_reported_on_the_smallest_text():
    with pytest.raises(pytest.fail.Exception, match=r"IDs differ on 'ab' .*\n.*: 'X'\n.*: 'ab'"):
        require_equal("IDs", "one two abc three" * 50, lambda text: text.replace("ab", "X"), str)


def test_digests_follow_the_file_the_texts_and_the_option(tmp_path):
    for vocabulary in ({"?": 0, "a": 1, "b": 2}, {"?": 0, "a": 2, "b": 1}):
        reference = words(tmp_path, vocabulary)
        for texts in (TEXTS, ["a", " b", *TEXTS[2:]]):
            assert expected_digests(reference, texts, tmp_path) == {
                parse: [digest(reference.encode(text, parse_special=parse)) for text in texts]
                for parse in (False, True)
            }


def test_saved_digests_spare_the_reference(tmp_path):
    reference = words(tmp_path, {"?": 0, "a": 1, "b": 2})
    first = expected_digests(reference, TEXTS, tmp_path)
    reference.encode_batch = None
    assert expected_digests(reference, TEXTS, tmp_path) == first


RIGHT = [(1, 0, 1), (2, 2, 3), (0, 4, 6), (1, 7, 8), (2, 9, 10)]


@pytest.mark.parametrize(("at", "wrong"), [(1, (2, 2, 4)), (2, (0, 5, 6)), (2, (0, 0, 6)), (4, (2, 8, 10))])
def test_a_wrong_span_is_noticed_in_a_text_that_the_reference_misplaces(tmp_path, at, wrong):
    reference, text = words(tmp_path, {"?": 0, "a": 1, "b": 2}), "a b e\u0301 a b"
    reference._tokenizer.normalizer = tokenizers.normalizers.NFC()
    assert reference.spans(text) is None
    check_misplaced(RIGHT, reference, text, {})
    with pytest.raises(AssertionError):
        check_misplaced([*RIGHT[:at], wrong, *RIGHT[at + 1 :]], reference, text, {})
