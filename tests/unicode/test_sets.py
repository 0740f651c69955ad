import random

from piecework import unicode
from piecework.unicode.sets import CharSet


def test_a_set_is_the_same_from_ranges_or_characters_and_gives_its_ranges_back():
    rng = random.Random(0)
    for _ in range(100):
        starts = [
            rng.choice([0, unicode.CODE_POINTS - 60]) + rng.randrange(50) for _ in range(rng.randrange(9))
        ]
        spans = [(start, start + rng.randrange(12)) for start in starts]
        chars = {chr(point) for span in spans for point in range(*span)}
        members = CharSet.of_ranges(spans)
        assert members == CharSet.of(chars)
        assert members.ranges() == unicode.ranges_of(chars)
        assert members - CharSet.of("\1\t!a") == CharSet.of(chars - set("\1\t!a"))
