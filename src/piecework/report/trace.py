"""Draw a `Trace`: a numbered section for each stage, in the order that the text passes through them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple, TypeVar

from rich.cells import chop_cells

from piecework.explaining.trace import Attempts, Change, Lattice, Merges, Route, Step, Symbol, Trace, Word
from piecework.report.screen import Screen, fill_lines, marks_for, token_label, width_of
from piecework.report.table import plural
from piecework.results import Piece
from piecework.spec.alphabet import unspell

_INDENT = "   "
_MIN_ROOM = 20

_SHOWN_CHANGES = 12

_SHOWN_WORDS = 40
_SHOWN_MERGES = 30
_SHOWN_STARTS = 30
_SHOWN_MISSES = 4
_DEEPEST_STAIR = 16


T = TypeVar("T")


class _Layout(NamedTuple):
    """Labels and line-filling.

    `text`, `letters`, `word` and `token` make untrusted strings safe, with whitespace visible. The other
    methods lay out what is already safe within the screen's width, at a `depth` of indentation.
    """

    screen: Screen
    byte_level: bool
    full: bool

    @property
    def arrow(self) -> str:
        return "→" if self.screen.encodes("→") else "->"

    def text(self, text: str) -> str:
        # Where there is no mark for a space, a bare one would pass for the gap between two symbols.
        return token_label(self.screen, text).replace(" ", "\\s")

    def letters(self, text: str) -> str:
        """With each combining mark apart, since `é` and `e◌́` would otherwise look alike."""
        return "".join(map(self.text, text))

    def word(self, word: str) -> str:
        """Text as the model sees it. Bytes are shown as their characters, where they make whole ones."""
        data = unspell(word) if self.byte_level else None
        return self.text(word if data is None else data.decode("utf-8", "surrogateescape"))

    def token(self, token: Symbol | Piece) -> str:
        """As the vocabulary spells it, with its `##` or `▁`, unless that is in the byte alphabet."""
        return self.text(token.token) if token.data == token.token.encode() else self.word(token.token)

    def each_byte(self, char: str) -> str:
        return " ".join(f"<0x{byte:02X}>" for byte in char.encode())

    def cells(self, labels: Iterable[str]) -> str:
        bar = marks_for(self.screen).bar
        return bar + bar.join(labels) + bar

    def first(self, items: Sequence[T], most: int, noun: str) -> tuple[Sequence[T], list[str]]:
        """The items to show, and a note about the rest if there are any."""
        if self.full or len(items) <= most + 1:
            return items, []
        return items[:most], [f"({plural(len(items) - most, f'more {noun}')}; --full shows all)"]

    def say(self, sentence: str, depth: int) -> Iterator[str]:
        return self.flow(sentence.rstrip().split(" "), depth)

    def flow(self, items: Iterable[str], depth: int, margin: str = "", gap: str = " ") -> Iterator[str]:
        """Items in lines, each broken only if it is wider than a line. `margin` heads the first."""
        lead = _INDENT * depth + (margin and margin + "  ")
        room = self._room(lead)
        parts = chain.from_iterable(
            chop_cells(item, room) if width_of(item) > room else [item] for item in items
        )
        for line in fill_lines(parts, lambda part: width_of(part) + len(gap), room + len(gap)):
            yield lead + gap.join(line)
            lead = " " * len(lead)

    def row(self, labels: Sequence[str], depth: int) -> Iterator[str]:
        """Labels between bars. One that goes on in the next line has no bar at the break."""
        bar = marks_for(self.screen).bar
        cells = [bar + label for label in labels[:-1]] + [self.cells([label]) for label in labels[-1:]]
        return self.flow(cells, depth, gap="")

    def stacked(self, pairs: Iterable[tuple[str, str]], depth: int) -> Iterator[str]:
        """Labels between bars, each with a note under it."""
        lead, bar = _INDENT * depth, marks_for(self.screen).bar
        top = bottom = ""
        for label, note in pairs:
            for part in chop_cells(label, self._room(lead) - 2) or [""]:
                width = max(width_of(part), len(note))
                if top and len(bottom) + width + 2 > self._room(lead):
                    yield from (lead + top + bar, self.screen.dim(lead + bottom.rstrip()))
                    top = bottom = ""
                top += bar + part + " " * (width - width_of(part))
                bottom += " " + note.ljust(width)
                note = ""
        if top:
            yield from (lead + top + bar, self.screen.dim(lead + bottom.rstrip()))

    def around(self, before: list[str], middle: str, after: list[str], depth: int, margin: str) -> str:
        """One line with `middle` in bold, and as many of its neighbours as fit."""
        lead = f"{_INDENT * depth}{margin}  "
        room = self._room(lead) - width_of(middle)
        before, after = before[-max(room, 1) :], after[: max(room, 1)]
        cut = ["", ""]
        while (before or after) and width_of(" ".join([*before, "", *after]) + "".join(cut)) > room:
            if len(before) > len(after):
                before, cut[0] = before[1:], "... "
            else:
                after, cut[1] = after[:-1], " ..."
        return lead + cut[0] + " ".join([*before, self.screen.bold(middle), *after]) + cut[1]

    def _room(self, lead: str) -> int:
        return max(self.screen.width - len(lead), _MIN_ROOM)


def draw_trace(screen: Screen, trace: Trace, *, full: bool = False) -> Iterator[str]:
    """Without `full`, long lists are cut short, and each cut says so."""
    layout = _Layout(screen, trace.byte_level, full)
    sections = {
        "Added tokens": _added(layout, trace),
        "Normalize": _normalizers(layout, trace),
        "Split into words": _splitters(layout, trace),
        f"Model: {trace.model}": _words(layout, trace),
        "Frame": _framing(layout, trace),
        f"IDs: {plural(len(trace.pieces), 'token')}": _ids(layout, trace),
        "Decode": _decoding(layout, trace),
    }
    yield screen.bold(f"Text: {plural(len(trace.text), 'character')}")
    yield from layout.row([layout.text(trace.text)], 1)
    for number, (title, lines) in enumerate(sections.items(), 1):
        yield ""
        yield from map(screen.bold, layout.say(f"{number}. {screen.safe(title)}", 0))
        yield from lines


def _added(layout: _Layout, trace: Trace) -> Iterator[str]:
    if not trace.added:
        yield from layout.say("None in this text.", 1)
    for match in trace.added:
        what = f"{'special' if match.special else 'added'} token {match.id}"
        verdict = (
            f"is {what}, and skips the model"
            if match.taken
            else f"stays text; --parse-special makes it {what}"
        )
        yield from layout.say(
            f"{layout.cells([layout.text(match.token)])} at character {match.start} {verdict}.", 1
        )


def _normalizers(layout: _Layout, trace: Trace) -> Iterator[str]:
    if not trace.normalizers:
        yield from layout.say("This tokenizer takes the text as it is.", 1)
    for step in trace.normalizers:
        yield from _step(layout, step, "" if step.changes else "no change")
    changed = [step for step in trace.normalizers if step.changes and not step.to_bytes]
    if changed:
        yield from layout.say("Result:", 1)
        yield from layout.row([layout.text(each.text) for each in changed[-1].result], 2)


def _splitters(layout: _Layout, trace: Trace) -> Iterator[str]:
    if not trace.splitters:
        yield from layout.say("This tokenizer does not split: its model takes the text as one long word.", 1)
    spelled = any(step.to_bytes for step in trace.normalizers)
    previous = None
    for step in trace.splitters:
        if step.to_bytes:
            yield from _step(layout, step, "")
            spelled = True
            continue
        words = [layout.word(each.text) if spelled else layout.text(each.text) for each in step.result]
        yield from _step(layout, step, "no change" if words == previous else plural(len(words), "word"))
        if words != previous:
            yield from layout.row(words, 2)
        previous = words


def _step(layout: _Layout, step: Step, outcome: str) -> Iterator[str]:
    if step.to_bytes:
        wide = dict.fromkeys(char for change in step.changes for char in change.before if not char.isascii())
        items = [f"{layout.text(char)} {layout.arrow} {layout.each_byte(char)}" for char in wide]
        outcome = "" if wide else "one byte each"
    else:
        items = _tally(layout, step.changes)
    yield from layout.say(f"{layout.screen.safe(step.description)}: {outcome}", 1)
    yield from _listed(layout, items)


def _framing(layout: _Layout, trace: Trace) -> Iterator[str]:
    if not any(trace.framing):
        yield from layout.say("This tokenizer puts nothing around a text.", 1)
        return
    template = " ".join(layout.text(piece.token) if piece else "TEXT" for piece in trace.framing)
    yield from layout.say(
        template if trace.add_special else f"Left out. --add-special makes it: {template}", 1
    )


def _ids(layout: _Layout, trace: Trace) -> Iterator[str]:
    yield from layout.stacked([(layout.token(piece), str(piece.id)) for piece in trace.pieces], 1)


def _decoding(layout: _Layout, trace: Trace) -> Iterator[str]:
    if trace.lossless:
        yield from layout.say("The IDs give the text back exactly.", 1)
        return
    yield from layout.say("The IDs do not give the text back. They give:", 1)
    yield from layout.row([layout.text(trace.decoded)], 2)
    for (stage, description), losses in groupby(trace.losses, lambda loss: (loss.stage, loss.description)):
        verb = "Changed" if stage == "decode" else "Lost"
        yield from layout.say(f"{verb} in {stage} ({layout.screen.safe(description)}):", 1)
        yield from _listed(layout, _tally(layout, (loss.change for loss in losses)))


def _tally(layout: _Layout, changes: Iterable[Change]) -> list[str]:
    items = []
    for (before, after), times in Counter((each.before, each.after) for each in changes).items():
        old, new = layout.cells([layout.letters(before)]), layout.cells([layout.letters(after)])
        said = (
            f"{old} {layout.arrow} {new}" if before and after else f"drops {old}" if before else f"adds {new}"
        )
        items.append(said + (f" ({times:,} times)" if times > 1 else ""))
    return items


def _listed(layout: _Layout, items: Sequence[str]) -> Iterator[str]:
    shown, rest = layout.first(items, _SHOWN_CHANGES, "change")
    yield from layout.flow([*shown, *rest], 2, gap="   ")


def _words(layout: _Layout, trace: Trace) -> Iterator[str]:
    """What the model did to each word: its merges, its attempts or its lattice."""
    if not trace.words:
        yield from layout.say("No text is left for the model.", 1)
        return
    yield from layout.say(_rule(trace), 1)
    if any(word.continued for word in trace.words):
        yield from layout.say("A long word is shown in parts, divided where no token reaches across.", 1)
    # A word that recurs with the same tokens has the same story.
    stories: dict[object, list[Word]] = {}
    for word in trace.words:
        stories.setdefault((word.text, *(token.id for token in word.tokens)), []).append(word)
    shown, rest = layout.first(list(stories.values()), _SHOWN_WORDS, "word")
    for word, *again in shown:
        yield ""
        times = f" ({len(again) + 1:,} times)" if again else ""
        yield from map(layout.screen.bold, layout.say(layout.cells([layout.word(word.text)]) + times, 1))
        match word.steps:
            case Merges() as merges:
                yield from _merges(layout, word, merges)
            case Attempts() as attempts:
                yield from _attempts(layout, word, attempts)
            case Lattice() as lattice:
                yield from _lattice(layout, word, lattice, trace.unknown_id)
    if rest:
        yield ""
        yield from layout.flow(rest, 1)


def _rule(trace: Trace) -> str:
    match trace.words[0].steps:
        case Merges() if trace.merge_count:
            return (
                f"A word starts as single {'bytes' if trace.byte_level else 'characters'}. Of the neighbours "
                f"that can merge, the pair with the lowest rank (#1 to #{trace.merge_count:,}) goes first, "
                "until none can. Brackets mark each new token."
            )
        case Merges():
            return f"There are no merges, so each {'byte' if trace.byte_level else 'character'} is a token."
        case Attempts() if trace.algorithm == "wordpiece":
            return (
                "Take the longest token that starts the word, then the longest that continues it, and so on. "
                "If nothing fits, the whole word is unknown."
            )
        case Attempts():
            return "Each word is one token, or else unknown."
        case Lattice():
            return (
                "Every token has a score, and the split with the highest sum wins. Under each word are the "
                "tokens that fit it, a row for each starting place; * marks those of the best split."
            )


def _merges(layout: _Layout, word: Word, steps: Merges) -> Iterator[str]:
    labels = [layout.token(symbol) for symbol in steps.symbols]
    if steps.whole_word and (steps.merges or len(labels) > 1):
        same = len(labels) - len(steps.merges) == 1
        outcome = "reach it too" if same else "not reach it"
        yield from layout.say(f"Looked up whole, and found. Merging would {outcome}:", 2)
    if steps.dropped:
        missing = layout.cells([layout.token(symbol) for symbol in steps.dropped])
        yield from layout.say(f"The vocabulary lacks {missing}, which is dropped.", 2)
    margin = max([len("tokens"), *(len(f"#{merge.rank:,}") for merge in steps.merges)])
    if steps.merges or labels != [layout.token(token) for token in word.tokens]:
        yield from layout.flow(labels, 2, "start".rjust(margin))
    shown, rest = layout.first(steps.merges, _SHOWN_MERGES, "merge")
    for merge in shown:
        at = merge.position
        labels[at : at + 2] = [layout.token(merge.result)]
        made = f"[{layout.token(merge.left)}+{layout.token(merge.right)}]"
        yield layout.around(labels[:at], made, labels[at + 1 :], 2, f"#{merge.rank:,}".rjust(margin))
    yield from layout.flow(rest, 2)
    if len(steps.symbols) > 1 and not steps.merges:
        yield from layout.say("No two neighbours can merge.", 2)
    settled = {*steps.dropped, *(half for merge in steps.merges for half in (merge.left, merge.right))}
    if lacking := [layout.token(each) for each in steps.symbols if each.id is None and each not in settled]:
        yield from layout.say(
            f"The vocabulary lacks {layout.cells(lacking)}, so bytes or the unknown stand in.", 2
        )
    yield from _tokens(layout, word, margin)


def _attempts(layout: _Layout, word: Word, steps: Attempts) -> Iterator[str]:
    misses: list[str] = []
    for attempt in steps.attempts:
        if attempt.id is None:
            misses.append(layout.token(attempt))
            continue
        yield from _misses(layout, misses)
        if len(steps.attempts) > 1:
            yield from layout.flow([layout.token(attempt)], 2, "   yes")
        misses = []
    yield from _misses(layout, misses)
    if misses or steps.too_long:
        reason = "The word is too long to try" if steps.too_long else "Nothing fits"
        yield from layout.say(f"{reason}, so the whole word is unknown.", 2)
    yield from _tokens(layout, word, len("tokens"))


def _misses(layout: _Layout, misses: list[str]) -> Iterator[str]:
    if len(misses) > _SHOWN_MISSES + 1 and not layout.full:
        half = _SHOWN_MISSES // 2
        misses = [*misses[:half], f"({len(misses) - 2 * half:,} more)", *misses[-half:]]
    yield from layout.flow(misses, 2, "    no", gap="  ")


def _lattice(layout: _Layout, word: Word, steps: Lattice, unknown: int | None) -> Iterator[str]:
    labels = [layout.token(edge.symbol) for edge in steps.edges]
    for number, edge in enumerate(steps.edges):
        if edge.symbol.id == unknown:
            labels[number] += f"({layout.word(word.text[edge.word_start : edge.word_end])})"
    won = set(steps.best.edges)
    rows: dict[int, list[str]] = {}
    for number, edge in enumerate(steps.edges):
        entry = f"{labels[number]} {edge.score:.2f}{'*' if number in won else ''}"
        rows.setdefault(edge.word_start, []).append(entry)
    margin = len("runner-up")
    shown, rest = layout.first(list(rows.items()), _SHOWN_STARTS, "row")
    for start, row in shown:
        stair = " " * min(start, _DEEPEST_STAIR)
        yield from layout.flow(row, 2, ("" if start else "fits").rjust(margin) + stair, gap="   ")
    yield from layout.flow(rest, 2)
    if steps.runners_up:
        routes = [steps.best, *steps.runners_up]
        scores = _scores(routes)
        for route, score in zip(routes, scores, strict=True):
            name = "best" if route is steps.best else "runner-up"
            lead = f"{name:>{margin}}  {score:>{max(map(len, scores))}}"
            yield from layout.flow([labels[number] for number in route.edges], 2, lead)
        if scores[0] == scores[1] or routes[0].score < routes[1].score:
            yield from layout.say("A tie: the longer last token wins, unless rounding decides.", 2)
    if len(word.tokens) != len(won):
        yield from layout.say(
            "Unknown characters share one token, or fall back to their bytes if they can.", 2
        )
    yield from _tokens(layout, word, margin)


def _scores(routes: list[Route]) -> list[str]:
    """With enough digits to tell the best from the second, unless they tie."""
    for digits in (2, 3, 4):
        if len({f"{route.score:.{digits}f}" for route in routes[:2]}) == len(routes[:2]):
            return [f"{route.score:.{digits}f}" for route in routes]
    return [f"{route.score:.2f}" for route in routes]


def _tokens(layout: _Layout, word: Word, margin: int) -> Iterator[str]:
    items = [f"{layout.token(token)} = {token.id}" for token in word.tokens]
    yield from layout.flow(
        items or ["none"], 2, ("token" if len(items) == 1 else "tokens").rjust(margin), gap="   "
    )
