"""A bimachine to the tables of native/steps/automaton.hpp, which reads bytes where it reads characters.

A character's later bytes change no state and start no piece. So that the forward pass can tell them, each
backward state has a twin for them.
"""

from array import array
from functools import cache

from piecework.engine.compile.tables import class_table, numbers
from piecework.engine.components import CLASSIFIER, Component
from piecework.stages.automata import REMOVED, Bimachine
from piecework.stages.automata.bimachine import Move

_MARKS = 8
_FIRST_LEAD = 0xC0


def automaton(machine: Bimachine) -> Component:
    ranges, states = machine.classes.ranges, len(machine.backward)
    leads = iter(range(_FIRST_LEAD, 0x100))
    symbols = [spans[0][0] if spans[0][0] < 0x80 else next(leads) for spans in ranges]
    columns = [machine.classes.of(chr(byte)) for byte in range(0x80)] + [len(ranges)] * 0x80
    for number, symbol in enumerate(symbols):
        columns[symbol] = number

    backward = array("H")
    for column in (*zip(*machine.backward, strict=True), range(states, 2 * states)):
        backward.extend([*column] * 2)
    moves = {move for moves in machine.forward for move in moves.values()}
    return Component(
        "Automaton",
        CLASSIFIER,
        class_table(zip(ranges, symbols, strict=True)),
        numbers(2 * states * column for column in columns),
        backward.tobytes(),
        _forward(machine, moves),
        any(move.marks & REMOVED for move in moves),
    )


def _forward(machine: Bimachine, moves: set[Move]) -> bytes:
    """Each move has a row of those that may follow it. Its offset stands for it, and ends in its marks."""
    states = len(machine.backward)
    width = (2 * states // _MARKS + 2) * _MARKS
    rows = sorted({Move(0, 0), *moves, *map(_inside, moves)})
    offsets = {move: place * width + move.marks for place, move in enumerate(rows)}

    @cache
    def followers(state: int) -> "array[int]":
        return array("I", [offsets[moves[state]] if state in moves else 0 for moves in machine.forward])

    table = array("I", [0]) * (width * len(rows))
    for move, offset in offsets.items():
        table[offset : offset + 2 * states] = (
            followers(move.state) + array("I", [offsets[_inside(move)]]) * states
        )
    return table.tobytes()


def _inside(move: Move) -> Move:
    return Move(move.state, move.marks & REMOVED)
