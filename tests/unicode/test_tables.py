import pytest
from tokenizers import normalizers, pre_tokenizers

from piecework import unicode
from piecework.spec.steps import Punctuation, Scripts, SplitWhitespace, WordsAndSymbols
from piecework.stages.fragment import Fragment
from piecework.stages.split import split
from piecework.unicode import forms, maps
from piecework.unicode.sets import CharSet


def test_letters_are_those_of_unicode_16():
    letters = CharSet.named("L")
    assert "\u1c89" in letters
    assert "\ua7ce" not in letters


def test_whitespace_is_not_pythons():
    assert set("\x85\xa0") < set(unicode.whitespace())
    assert not set("\x1c\x1f\u180e\u200b\ufeff") & set(unicode.whitespace())


def test_normalization_is_that_of_unicode_9():
    assert forms.normalize("NFKC", "\u32ff\u32fe") == "\u32ffヲ"
    assert forms.normalize("NFD", "a\u1df6\u0323") == "a\u1df6\u0323"


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_a_long_run_of_marks(form):
    text = "é" + "\u0301\u0323\u0f73\uff9e\u0344" * 20 + "각a" + "\u0301\u0323" * 100_000
    assert forms.normalize(form, text) == getattr(normalizers, form)().normalize_str(text)


def test_set_algebra():
    assert ((CharSet.of("abcx") | CharSet.of("d")) - CharSet.of("b")).ranges() == (
        (97, 98),
        (99, 101),
        (120, 121),
    )
    assert not CharSet.of("a") & CharSet.of("\U0010ffff")


def edges(spans):
    """The characters on both sides of each range's ends."""
    points = {point + step for span in spans for point in span for step in (-1, 0)}
    return [chr(point) for point in sorted(points) if 0 <= point < 0xD800 or 0xE000 <= point < 0x110000]


def bert(option):
    off = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return normalizers.BertNormalizer(**off | {option: True})


MAPS = {
    "lowercase": normalizers.Lowercase(),
    "strip_marks": normalizers.StripAccents(),
    "strip_nonspacing_marks": bert("strip_accents"),
    "bert_clean": bert("clean_text"),
    "pad_chinese": bert("handle_chinese_chars"),
    "nmt": normalizers.Nmt(),
}


@pytest.mark.parametrize("table", MAPS)
def test_a_map_changes_what_tokenizers_changes(table):
    changes = maps.char_map(table)
    text = "".join(edges(unicode.ranges_of(changes)))
    text = forms.normalize("NFD", text) if table == "strip_nonspacing_marks" else text
    assert "".join(changes.get(char, char) for char in text) == MAPS[table].normalize_str(text)
    assert maps.changed(table).findall(text) == [char for char in text if char in changes]
    assert all(old != new for old, new in changes.items())


@pytest.mark.parametrize(
    ("step", "reference", "sets"),
    [
        (WordsAndSymbols(), pre_tokenizers.Whitespace(), ["word", "whitespace"]),
        (SplitWhitespace(), pre_tokenizers.WhitespaceSplit(), ["whitespace"]),
        (Punctuation(), pre_tokenizers.Punctuation(), ["punctuation"]),
        (Scripts(), pre_tokenizers.UnicodeScripts(), unicode.names("script ")),
    ],
)
def test_a_splitter_cuts_where_tokenizers_cuts(step, reference, sets):
    chars = edges(span for name in sets for span in unicode.ranges(name))
    for text in ("".join(chars), "a".join(chars)):
        expected = [word for word, _ in reference.pre_tokenize_str(text)]
        assert [word.text for word in split([step], Fragment(text))] == expected
