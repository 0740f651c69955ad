"""Splitting as two finite automata, each of which reads a text once and never backtracks.

The first reads backwards. Its state at a character says what can still match from there on. The second reads
those states forwards, so it always knows which way the pattern will go, and marks each character.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from piecework.stages.automata.classes import Classes

STARTS, REMOVED, AFTER_EMPTY = 1, 2, 4
"""The marks: a piece starts at this character; its piece is dropped; so is an empty match just before it."""


class Move(NamedTuple):
    state: int
    marks: int


class Bimachine(NamedTuple):
    """In each direction, the first state is zero."""

    classes: Classes
    backward: list[list[int]]
    """By state and class: the next state, which is never zero."""
    forward: list[dict[int, Move]]
    """By a character's backward state, and by each forward state that some text brings to it."""

    def marks(self, text: str) -> list[int]:
        states = [0]
        for char in reversed(text):
            states.append(self.backward[states[-1]][self.classes.of(char)])
        moves = [Move(0, 0)]
        for state in states[:0:-1]:
            moves.append(self.forward[state][moves[-1].state])
        return [move.marks for move in moves[1:]]
