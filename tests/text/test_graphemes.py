import random

from support.graphemes import HARD, edges
from support.small import random_text

from piecework.text.graphemes import Graphemes


def test_any_window_agrees_with_reading_from_the_start():
    rng = random.Random(0)
    for _ in range(1500):
        text = random_text(rng, HARD, 12)
        expected, graphemes = edges(text), Graphemes(text)
        for _ in range(6):
            low, high = sorted(rng.choices(range(len(text) + 1), k=2))
            inside = [at for at in expected if low <= at <= high]
            assert graphemes.edges(low, high) == inside, (text, low, high)
            assert graphemes.floor(high, low) == max(inside, default=low)
            assert graphemes.ceiling(low, high) == min(inside, default=high)


def test_a_surrogate_pair_is_not_parted():
    assert Graphemes("a\ud83d\ude00b").edges(2, 4) == [3, 4]
