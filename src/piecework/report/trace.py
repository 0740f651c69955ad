"""Draw a `Trace`: a numbered section for each stage, in the order that the text passes through them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from piecework.explaining.trace import Change, Step, Trace
from piecework.report.screen import Screen
from piecework.report.table import plural
from piecework.report.trace_layout import TraceLayout
from piecework.report.trace_words import draw_words

_SHOWN_CHANGES = 12


def draw_trace(screen: Screen, trace: Trace, *, full: bool = False) -> Iterator[str]:
    """Without `full`, long lists are cut short, and each cut says so."""
    layout = TraceLayout(screen, trace.byte_level, full)
    sections = {
        "Added tokens": _added(layout, trace),
        "Normalize": _normalizers(layout, trace),
        "Split into words": _splitters(layout, trace),
        f"Model: {trace.model}": draw_words(layout, trace),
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


def _added(layout: TraceLayout, trace: Trace) -> Iterator[str]:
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


def _normalizers(layout: TraceLayout, trace: Trace) -> Iterator[str]:
    if not trace.normalizers:
        yield from layout.say("This tokenizer takes the text as it is.", 1)
    for step in trace.normalizers:
        yield from _step(layout, step, "" if step.changes else "no change")
    changed = [step for step in trace.normalizers if step.changes and not step.to_bytes]
    if changed:
        yield from layout.say("Result:", 1)
        yield from layout.row([layout.text(each.text) for each in changed[-1].result], 2)


def _splitters(layout: TraceLayout, trace: Trace) -> Iterator[str]:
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


def _step(layout: TraceLayout, step: Step, outcome: str) -> Iterator[str]:
    if step.to_bytes:
        wide = dict.fromkeys(char for change in step.changes for char in change.before if not char.isascii())
        items = [f"{layout.text(char)} {layout.arrow} {layout.each_byte(char)}" for char in wide]
        outcome = "" if wide else "one byte each"
    else:
        items = _tally(layout, step.changes)
    yield from layout.say(f"{layout.screen.safe(step.description)}: {outcome}", 1)
    yield from _listed(layout, items)


def _framing(layout: TraceLayout, trace: Trace) -> Iterator[str]:
    if not any(trace.framing):
        yield from layout.say("This tokenizer puts nothing around a text.", 1)
        return
    template = " ".join(layout.text(piece.token) if piece else "TEXT" for piece in trace.framing)
    yield from layout.say(
        template if trace.add_special else f"Left out. --add-special makes it: {template}", 1
    )


def _ids(layout: TraceLayout, trace: Trace) -> Iterator[str]:
    yield from layout.stacked([(layout.token(piece), str(piece.id)) for piece in trace.pieces], 1)


def _decoding(layout: TraceLayout, trace: Trace) -> Iterator[str]:
    if trace.lossless:
        yield from layout.say("The IDs give the text back exactly.", 1)
        return
    yield from layout.say("The IDs do not give the text back. They give:", 1)
    yield from layout.row([layout.text(trace.decoded)], 2)
    for (stage, description), losses in groupby(trace.losses, lambda loss: (loss.stage, loss.description)):
        verb = "Changed" if stage == "decode" else "Lost"
        yield from layout.say(f"{verb} in {stage} ({layout.screen.safe(description)}):", 1)
        yield from _listed(layout, _tally(layout, (loss.change for loss in losses)))


def _tally(layout: TraceLayout, changes: Iterable[Change]) -> list[str]:
    items = []
    for (before, after), times in Counter((each.before, each.after) for each in changes).items():
        old, new = layout.cells([layout.letters(before)]), layout.cells([layout.letters(after)])
        said = (
            f"{old} {layout.arrow} {new}" if before and after else f"drops {old}" if before else f"adds {new}"
        )
        items.append(said + (f" ({times:,} times)" if times > 1 else ""))
    return items


def _listed(layout: TraceLayout, items: Sequence[str]) -> Iterator[str]:
    shown, rest = layout.first(items, _SHOWN_CHANGES, "change")
    yield from layout.flow([*shown, *rest], 2, gap="   ")
