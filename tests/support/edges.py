"""Try a limit from both sides."""

import pytest

from piecework import PieceworkError


def edge(attempt, limit, message, *, past=None):
    """`attempt(limit)` works, and gives the result. `attempt(past)`, by default one more, is one line."""
    result = attempt(limit)
    with pytest.raises(PieceworkError, match=message) as refusal:
        attempt(limit + 1 if past is None else past)
    assert "\n" not in str(refusal.value)
    return result
