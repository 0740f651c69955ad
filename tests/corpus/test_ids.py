import pytest

from piecework import PieceworkError
from piecework.corpus.ids import looks_like_ids, parse_ids


@pytest.mark.parametrize(
    "text",
    [
        "1 20 3",
        "1,20,3,",
        "1\r\n20\t3\n",
        "[1, 20, 3]",
        "[[1, 20], [3]]",
        "[ 1 20  3]",
        ' {"n": 9, "ids": [1,20,3]}',
    ],
)
def test_the_ways_to_write_ids(text):
    assert parse_ids(text, source="ids") == [1, 20, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 -2", "'-2' is not a token ID"),
        ("1.0", "'1.0'"),
        ("٣", "'٣'"),
        ("1_000", "'1_000'"),
        ("9" * 5000, "not a token ID"),
        ("[1, 2", "brackets"),
        ('{"ids": [true]}', "'true'"),
        ('{"ids": [1', "not valid JSON"),
        ('{"ids": ' + "[" * 200_000, "not valid JSON"),
        ('{"tokens": 3}', 'no list under "ids"'),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(PieceworkError, match=message):
        parse_ids(text, source="ids")


def test_paths_are_not_taken_for_ids():
    assert all(map(looks_like_ids, ["12", "1,2", "[1,", "2]", "[]"]))
    assert not any(map(looks_like_ids, ["-", "./12", "12.json", "", "2024-01-31"]))
