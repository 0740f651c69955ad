import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from piecework.analysis.splits import Group, Segmentation
from piecework.report.screen import Screen
from piecework.report.splits import draw_splits


def split(*texts, tokens=1):
    groups, start = [], 0
    for text in texts:
        groups.append(Group(tuple(range(100, 100 + tokens)), text, start, start + len(text)))
        start += len(text)
    return Segmentation([], groups, True)


def draw(width=80, ids=False, **splits):
    return list(draw_splits(Screen(width=width), splits, ids=ids))


def test_wide_characters_line_up():
    assert draw(a=split("日本", "🙂", "!"), bb=split("日", "本", "🙂", "!")) == [
        "a   │日本 │🙂│!│",
        "bb  │日│本│🙂│!│",
    ]


def test_a_shared_character_shows_its_count_and_every_id():
    assert draw(ids=True, a=split("語", tokens=3)) == ["│語×3       │", " 100 101 102"]


def test_a_newline_ends_the_line():
    assert draw(a=split("a\n", "b"), b=split("a", "\n", "b")) == [
        "a  │a↵ │",
        "b  │a│↵│",
        "",
        "a  │b│",
        "b  │b│",
    ]


def test_a_token_wider_than_the_screen_stays_one_cell():
    assert draw(width=14, a=split("=" * 15, "a")) == ["│============", " ===│a│"]


@given(
    data=st.data(),
    text=st.text("ab 語🙂", min_size=1, max_size=90),
    width=st.integers(20, 50),
    ids=st.booleans(),
)
def test_wrapping_fits_the_screen_and_loses_nothing(data, text, width, ids):
    splits = {}
    for name in "xy":
        cuts = sorted(data.draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
        texts = [text[start:end] for start, end in pairwise(cuts)]
        splits[name] = split(*texts, tokens=data.draw(st.integers(1, 9)))
    lines = draw(width, ids, **splits)
    assert max(map(cell_len, lines)) <= width
    for name in splits:
        row = "".join(line[1:] for line in lines if line.startswith(name))
        assert re.sub("[│ ×0-9]", "", row).replace("␠", " ") == text
