"""The report of `compare`."""

from __future__ import annotations

from piecework.analysis.comparing import LONGEST_WORD, Comparison
from piecework.analysis.splits import Group
from piecework.analysis.usage import RENYI_ALPHA
from piecework.report.document import (
    Axis,
    BarChart,
    Block,
    Column,
    KeyFigure,
    Report,
    Section,
    Series,
    Table,
    compact,
    percent,
)
from piecework.report.screen import short_names
from piecework.report.table import plural

_COLUMNS = {
    "tokens": Column("tokens", "{:,}"),
    "bytes_per_token": Column("bytes/token", "{:.2f}", "-"),
    "characters_per_token": Column("chars/token", "{:.2f}", "-"),
    "fertility": Column("fertility", "{:.2f}", "-"),
    "unknown_share": Column("unknown", percent, "-"),
    "partial_share": Column("partial", percent, "-"),
    "round_trip_rate": Column("round trip", percent),
    "vocab_use": Column("vocab use", percent),
    "renyi_efficiency": Column("Rényi", "{:.3f}", "-"),
}
_MEANINGS = (
    "Fertility is tokens per whitespace word, so it is high for scripts written without spaces. Unknown and "
    "partial are the shares of tokens that stand for lost text and for part of a character. Round trip is "
    "the share of documents that decode to exactly themselves. Vocab use is the share of the vocabulary that "
    f"occurs. Rényi efficiency (α = {RENYI_ALPHA}) is 1 when all the tokens that occur are equally frequent."
)


def comparison_report(comparison: Comparison) -> Report:
    measures = comparison.tokenizers
    names = short_names([each.name for each in measures])
    table = Table(
        [Column("tokenizer"), *_COLUMNS.values()],
        [
            (name, *(getattr(each, key) for key in _COLUMNS))
            for name, each in zip(names, measures, strict=True)
        ],
    )
    sections = [Section("Measures", [table, _MEANINGS])]
    if len(measures) > 1:
        tokens = Series("tokens", [each.tokens for each in measures])
        chart = BarChart("Tokens for the same text", names, [tokens], Axis("tokens", "{:,.0f}".format))
        sections = [Section("Measures", [table, _MEANINGS, chart]), *_differences(comparison, names)]
    return Report(
        "How do these tokenizers compare?",
        f"On {plural(comparison.documents, 'document')}: {compact(comparison.bytes)}B, "
        f"{plural(comparison.characters, 'character')} and {plural(comparison.words, 'word')}. The counts "
        "are exact, and leave out framing such as BOS.",
        _figures(comparison, names),
        comparison.notes,
        sections,
    )


def _figures(comparison: Comparison, names: list[str]) -> list[KeyFigure]:
    counts = {name: each.tokens for name, each in zip(names, comparison.tokenizers, strict=True)}
    fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if not 0 < counts[fewest] < counts[most]:
        return []
    more = percent(counts[most] / counts[fewest] - 1)
    return [
        KeyFigure("Fewest tokens", f"{counts[fewest]:,}", fewest),
        KeyFigure("Most tokens", f"{counts[most]:,}", f"{most}, {more} more"),
    ]


def _differences(comparison: Comparison, names: list[str]) -> list[Section]:
    if not comparison.differences:
        return []
    table = Table(
        [Column("word"), Column("times", "{:,}"), Column("gap", "{:,}"), *map(Column, names)],
        [
            (
                each.word,
                each.occurrences,
                each.gap,
                *(f"{each.tokens[name]}: {_split(groups)}" for name, groups in each.splits.items()),
            )
            for each in comparison.differences
        ],
    )
    blocks: list[Block] = [
        table,
        "The gap is the most tokens for the word less the fewest, times how often it occurs. Each word is "
        "split as after a space, and ×3 marks three tokens that share characters. Words of over "
        f"{LONGEST_WORD} characters are not listed."
        + " The corpus is large, so this table counts a sample of evenly spaced passages."
        * comparison.differences_sampled,
    ]
    return [Section("Words on which they differ most", blocks, quotes=True)]


def _split(groups: list[Group]) -> str:
    """With the space that comes first left out, unless it is a token."""
    return "|".join(
        (group.text.strip() or "␠") + f"×{len(group.ids)}" * (len(group.ids) > 1) for group in groups
    )
