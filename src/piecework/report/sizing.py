"""The report of `size`."""

from __future__ import annotations

from piecework.analysis.excerpts import Caveat
from piecework.analysis.sizing import NEAR, Cost, Sizing
from piecework.report.document import (
    Axis,
    Column,
    Definitions,
    KeyFigure,
    LineChart,
    Mark,
    Report,
    Section,
    Series,
    Table,
    compact,
    percent,
)

_SIZE = Axis("vocabulary size", lambda size: f"{size:,.0f}", log_base=2)
_PARTS = ("total", "attention", "vocabulary", "dense")


def sizing_report(sizing: Sizing) -> Report:
    shape, best, (low, high) = sizing.shape, sizing.best, sizing.near_best
    near = f"within {NEAR:.0%} from {low:,} to {high:,}"
    return Report(
        "How large should the vocabulary be?",
        f"For a model of width {shape.width:,} and depth {shape.layers:,} that reads {shape.context:,} bytes "
        f"of text at a time. Byte-level BPE, trained on {compact(sizing.text_bytes)}B and measured on "
        f"{compact(sizing.measured_bytes)}B.",
        [
            KeyFigure("Cheapest size", f"{best.size:,}", near if low < high else ""),
            KeyFigure(
                "Bytes per token", f"{best.bytes_per_token:.2f}", f"{best.tokens:,.0f} tokens a context"
            ),
            KeyFigure(
                "FLOPs per context",
                compact(best.total),
                f"{best.total / sizing.costs[0].total:.0%} of the cost with bytes",
            ),
            KeyFigure("Vocabulary parameters", compact(best.parameters), "embedding and unembedding"),
        ],
        list(map(Caveat, sizing.notes)),  # measuring keeps nothing of the text but numbers
        [
            Section(
                "Cost by size",
                [
                    _cost_chart(sizing),
                    _table(sizing),
                    "The rows for characters and words are reference points. An unknown token is cheap only "
                    "because its text is lost. Attention and vocabulary alone, without the dense layers, are "
                    f"least at size {sizing.best_without_dense.size:,}.",
                ],
            ),
            Section("Sequence length", [_length_chart(sizing)]),
            Section(
                "Formulas",
                [
                    Definitions(list(sizing.formulas.items())),
                    "Costs are floating-point operations (FLOPs) for one forward pass of a causal "
                    "transformer. Training takes about three times as many. Vocabulary is the "
                    "embedding, the unembedding and the softmax. Dense is the projections and a "
                    "feed-forward block of four times the width.",
                ],
            ),
        ],
    )


def _cost_chart(sizing: Sizing) -> LineChart:
    best = sizing.best
    return LineChart(
        "FLOPs for one context of text",
        [cost.size for cost in sizing.costs],
        [Series(part, [getattr(cost, part) for cost in sizing.costs]) for part in _PARTS],
        _SIZE,
        Axis("FLOPs (log scale)", log_base=10),
        [
            Mark(f"minimum: {best.size:,}", best.size, best.total, main=True),
            *(Mark(cost.kind, cost.size, cost.total) for cost in sizing.references),
        ],
    )


def _length_chart(sizing: Sizing) -> LineChart:
    return LineChart(
        "Tokens for one context of text",
        [cost.size for cost in sizing.costs],
        [Series("tokens", [cost.tokens for cost in sizing.costs])],
        _SIZE,
        Axis("tokens"),
        [
            Mark("cheapest", sizing.best.size, sizing.best.tokens, main=True),
            *(Mark(cost.kind, cost.size, cost.tokens) for cost in sizing.references),
        ],
        in_terminal=False,
    )


def _table(sizing: Sizing) -> Table:
    """The powers of two, the minimum and the largest size."""
    best, last = sizing.best, sizing.costs[-1]
    listed = [cost for cost in sizing.costs if cost.size.bit_count() == 1 or cost in (best, last)]

    def row(cost: Cost) -> tuple[str | float, ...]:
        kind = "minimum" if cost is best else cost.kind
        flops = cost.attention, cost.vocabulary, cost.dense, cost.total
        return kind, cost.size, cost.tokens, *flops, cost.unknown_share

    return Table(
        [
            Column("tokenizer"),
            Column("size", "{:,}"),
            Column("tokens", "{:,.0f}"),
            *(Column(part, compact) for part in ("attention", "vocabulary", "dense", "total")),
            Column("unknown", percent),
        ],
        [row(cost) for cost in (*listed, *sizing.references)],
        marked=[listed.index(best)],
    )
