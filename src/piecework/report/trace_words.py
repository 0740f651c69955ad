"""Draw what the model did to each word of a `Trace`: its merges, its attempts or its lattice."""

from __future__ import annotations

from collections.abc import Iterator

from piecework.explaining.trace import Attempts, Lattice, Merges, Route, Trace, Word
from piecework.report.trace_layout import TraceLayout

_SHOWN_WORDS = 40
_SHOWN_MERGES = 30
_SHOWN_STARTS = 30
_SHOWN_MISSES = 4
_DEEPEST_STAIR = 16


def draw_words(layout: TraceLayout, trace: Trace) -> Iterator[str]:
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


def _merges(layout: TraceLayout, word: Word, steps: Merges) -> Iterator[str]:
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


def _attempts(layout: TraceLayout, word: Word, steps: Attempts) -> Iterator[str]:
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


def _misses(layout: TraceLayout, misses: list[str]) -> Iterator[str]:
    if len(misses) > _SHOWN_MISSES + 1 and not layout.full:
        half = _SHOWN_MISSES // 2
        misses = [*misses[:half], f"({len(misses) - 2 * half:,} more)", *misses[-half:]]
    yield from layout.flow(misses, 2, "    no", gap="  ")


def _lattice(layout: TraceLayout, word: Word, steps: Lattice, unknown: int | None) -> Iterator[str]:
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


def _tokens(layout: TraceLayout, word: Word, margin: int) -> Iterator[str]:
    items = [f"{layout.token(token)} = {token.id}" for token in word.tokens]
    yield from layout.flow(
        items or ["none"], 2, ("token" if len(items) == 1 else "tokens").rjust(margin), gap="   "
    )
