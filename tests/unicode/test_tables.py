from piecework import unicode
from piecework.unicode import forms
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


def test_set_algebra():
    assert ((CharSet.of("abcx") | CharSet.of("d")) - CharSet.of("b")).ranges() == (
        (97, 98),
        (99, 101),
        (120, 121),
    )
    assert not CharSet.of("a") & CharSet.of("\U0010ffff")
