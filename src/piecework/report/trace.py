"""Draw a `Trace`: a numbered section for each stage, in the order that the text passes through them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from piecework.explaining.trace import Change, Step, Trace
from piecework.report.pen import Pen
from piecework.report.screen import Screen
from piecework.report.table import plural
from piecework.report.trace_words import draw_words

_SHOWN_CHANGES = 12


def draw_trace(screen: Screen, trace: Trace, *, full: bool = False) -> Iterator[str]:
    """Without `full`, long lists are cut short, and each cut says so."""
    pen = Pen(screen, trace.byte_level, full)
    sections = {
        "Added tokens": _added(pen, trace),
        "Normalize": _normalizers(pen, trace),
        "Split into words": _splitters(pen, trace),
        f"Model: {trace.model}": draw_words(pen, trace),
        "Frame": _framing(pen, trace),
        f"IDs: {plural(len(trace.pieces), 'token')}": _ids(pen, trace),
        "Decode": _decoding(pen, trace),
    }
    yield screen.bold(f"Text: {plural(len(trace.text), 'character')}")
    yield from pen.row([pen.text(trace.text)], 1)
    for number, (title, lines) in enumerate(sections.items(), 1):
        yield ""
        yield from map(screen.bold, pen.say(f"{number}. {screen.safe(title)}", 0))
        yield from lines


def _added(pen: Pen, trace: Trace) -> Iterator[str]:
    if not trace.added:
        yield from pen.say("None in this text.", 1)
    for match in trace.added:
        what = f"{'special' if match.special else 'added'} token {match.id}"
        verdict = (
            f"is {what}, and skips the model"
            if match.taken
            else f"stays text; --parse-special makes it {what}"
        )
        yield from pen.say(f"{pen.cells([pen.text(match.token)])} at character {match.start} {verdict}.", 1)


def _normalizers(pen: Pen, trace: Trace) -> Iterator[str]:
    if not trace.normalizers:
        yield from pen.say("This tokenizer takes the text as it is.", 1)
    for step in trace.normalizers:
        yield from _step(pen, step, "" if step.changes else "no change")
    changed = [step for step in trace.normalizers if step.changes and not step.to_bytes]
    if changed:
        yield from pen.say("Result:", 1)
        yield from pen.row([pen.text(each.text) for each in changed[-1].result], 2)


def _splitters(pen: Pen, trace: Trace) -> Iterator[str]:
    if not trace.splitters:
        yield from pen.say("This tokenizer does not split: its model takes the text as one long word.", 1)
    spelled = any(step.to_bytes for step in trace.normalizers)
    previous = None
    for step in trace.splitters:
        if step.to_bytes:
            yield from _step(pen, step, "")
            spelled = True
            continue
        words = [pen.word(each.text) if spelled else pen.text(each.text) for each in step.result]
        yield from _step(pen, step, "no change" if words == previous else plural(len(words), "word"))
        if words != previous:
            yield from pen.row(words, 2)
        previous = words


def _step(pen: Pen, step: Step, outcome: str) -> Iterator[str]:
    if step.to_bytes:
        wide = dict.fromkeys(char for change in step.changes for char in change.before if not char.isascii())
        items = [f"{pen.text(char)} {pen.arrow} {pen.each_byte(char)}" for char in wide]
        outcome = "" if wide else "one byte each"
    else:
        items = _tally(pen, step.changes)
    yield from pen.say(f"{pen.screen.safe(step.description)}: {outcome}", 1)
    yield from _listed(pen, items)


def _framing(pen: Pen, trace: Trace) -> Iterator[str]:
    if not any(trace.framing):
        yield from pen.say("This tokenizer puts nothing around a text.", 1)
        return
    template = " ".join(pen.text(piece.token) if piece else "TEXT" for piece in trace.framing)
    yield from pen.say(template if trace.add_special else f"Left out. --add-special makes it: {template}", 1)


def _ids(pen: Pen, trace: Trace) -> Iterator[str]:
    yield from pen.stacked([(pen.token(piece), str(piece.id)) for piece in trace.pieces], 1)


def _decoding(pen: Pen, trace: Trace) -> Iterator[str]:
    if trace.lossless:
        yield from pen.say("The IDs give the text back exactly.", 1)
        return
    yield from pen.say("The IDs do not give the text back. They give:", 1)
    yield from pen.row([pen.text(trace.decoded)], 2)
    for (stage, description), losses in groupby(trace.losses, lambda loss: (loss.stage, loss.description)):
        verb = "Changed" if stage == "decode" else "Lost"
        yield from pen.say(f"{verb} in {stage} ({pen.screen.safe(description)}):", 1)
        yield from _listed(pen, _tally(pen, (loss.change for loss in losses)))


def _tally(pen: Pen, changes: Iterable[Change]) -> list[str]:
    items = []
    for (before, after), times in Counter((each.before, each.after) for each in changes).items():
        old, new = pen.cells([pen.letters(before)]), pen.cells([pen.letters(after)])
        said = f"{old} {pen.arrow} {new}" if before and after else f"drops {old}" if before else f"adds {new}"
        items.append(said + (f" ({times:,} times)" if times > 1 else ""))
    return items


def _listed(pen: Pen, items: Sequence[str]) -> Iterator[str]:
    shown, rest = pen.first(items, _SHOWN_CHANGES, "change")
    yield from pen.flow([*shown, *rest], 2, gap="   ")
