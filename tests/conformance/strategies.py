"""Hypothesis texts aimed at class changes, contractions, whitespace, marks, added tokens and block edges."""

from hypothesis import strategies as st

from conformance.traps import FRAGMENTS, SPACES

# Kernels classify 64 bytes at a time, so a lead-in of this many bytes lays what follows across two blocks.
_NEAR_BLOCK_EDGE = st.sampled_from([edge - short for edge in (64, 128) for short in range(8)])
_LEAD_IN = st.builds(
    lambda filler, size: (filler * size)[:size], st.sampled_from([*"aA 1.\n", "a ", "ab, "]), _NEAR_BLOCK_EDGE
)
_FRAGMENT = st.one_of(*map(st.sampled_from, FRAGMENTS))
_RUN = st.builds(str.__mul__, _FRAGMENT, st.sampled_from([2, 3, 4, 7, 21, 22, 31, 32, 33, 63, 64, 65]))
_WHITESPACE = st.lists(st.sampled_from(SPACES), min_size=2, max_size=6).map("".join)


def texts(added):
    parts = [_FRAGMENT, _RUN, _WHITESPACE, st.characters()]
    if added:
        token = st.sampled_from(added)
        parts += [token, st.builds(lambda whole, cut: whole[:cut], token, st.integers(-2, 3))]
    body = st.lists(st.one_of(parts), min_size=1, max_size=12).map("".join)
    return st.builds(str.__add__, st.just("") | _LEAD_IN, body)
