"""The sections of `budget`'s report that come after the cost."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from piecework.analysis.budget.results import Budget, ModelBudget
from piecework.analysis.excerpts import Excerpt, joined
from piecework.errors import Advice, Remedy, about
from piecework.report.document import Axis, BarChart, Block, Cell, Column, Definitions, Section, Series, Table
from piecework.report.table import plural

Named = Sequence[tuple[str, ModelBudget]]
COUNT = "{:,}"

_LISTED = 5
_EXAMPLE = 64
_VISIBLE = str.maketrans({"\n": "↵", "\r": "␍", "\t": "→"})
_PARTS = {
    "framing": "framing",
    "system": "system prompt",
    "tools": "tool definitions",
    "history": "earlier turns, examples",
    "retrieved": "documents, tool results",
    "last_user": "last user turn",
    "unseen": "billed but not in the log",
    "output": "output",
}


def dollars(amount: Decimal | None) -> str:
    """Cents, or three digits of an amount below a dollar."""
    if amount is None:
        return "unknown"
    places = max(2, 2 - amount.adjusted()) if amount else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def accuracy_section(models: Named) -> Section:
    blocks: list[Block] = [_reason(f"{name} ({each.accuracy})", each.reason) for name, each in models]
    if remedies := [("for an estimate, use", each.remedy) for _, each in models if each.remedy]:
        blocks.append(Definitions(remedies))
    rows: list[list[Cell]] = [
        [
            name,
            fit.requests,
            fit.counted_input,
            fit.logged_input,
            fit.input_error,
            fit.absolute_error,
            fit.output_error,
        ]
        for name, each in models
        if (fit := each.calibration)
    ]
    if rows:
        columns = [
            Column("model"),
            *(Column(name, COUNT) for name in ("requests", "our input", "logged")),
            Column("error", "{:+.1%}"),
            Column("absolute", "{:.1%}"),
            Column("output error", "{:+.1%}"),
        ]
        blocks += [
            Table(columns, rows, "Our counts against the provider's usage, before calibration"),
            "These requests are priced as logged. The model's other requests are corrected for the error.",
        ]
    return Section("How sure the counts are", blocks)


def _reason(subject: str, reason: str) -> str:
    if isinstance(reason, Advice) and reason.remedies:
        return about(subject, reason)
    return joined(f"{subject}: ", reason, "." * (not reason.endswith(".")))


def context_section(budget: Budget, models: Named) -> Section:
    if not models:
        return Section("", [])
    reserved = f", with {budget.reserve_output:,} kept free for output" if budget.reserve_output else ""
    blocks: list[Block] = [
        Table(
            [
                Column("model"),
                *(Column(name, COUNT) for name in ("p50", "p95", "max", "window")),
                Column("fullest", "{:.1%}"),
                Column("overflowing", COUNT),
            ],
            [
                [
                    name,
                    m.p50_tokens,
                    m.p95_tokens,
                    m.max_tokens,
                    m.context,
                    _fullest(budget, m),
                    m.overflowing,
                ]
                for name, m in models
            ],
            f"Input tokens in a request{reserved}",
            [row for row, (_, each) in enumerate(models) if each.overflowing],
        )
    ]
    blocks += [
        Table(
            [
                Column("record"),
                Column("request", COUNT),
                Column("input tokens", COUNT),
                Column("over by", COUNT),
            ],
            [
                [
                    Excerpt(f"{o.source}:{o.record}", str(o.record)),
                    o.turn,
                    o.input_tokens,
                    o.input_tokens + budget.reserve_output - m.context,
                ]
                for o in m.overflows[:_LISTED]
            ],
            f"Too long for {name}: {plural(m.overflowing, 'request')}"
            + ", of which these are the largest" * (m.overflowing > _LISTED),
        )
        for name, m in models
        if m.overflowing and m.context
    ]
    if any(each.overflows[_LISTED:] for _, each in models):
        blocks.append(Advice(f"Up to {_LISTED} requests are listed", Remedy("list more with", "json", True)))
    if windowless := [name for name, each in models if each.context is None]:
        problem = f"No window is known for {', '.join(windowless)}"
        blocks.append(Advice(problem, Remedy("give", "context"), Remedy("use", "config")))
    return Section("Context window", blocks)


def _fullest(budget: Budget, model: ModelBudget) -> float | None:
    return ((model.max_tokens or 0) + budget.reserve_output) / model.context if model.context else None


def tokens_section(budget: Budget, models: Named) -> Section:
    split = [(name, each, each.breakdown) for name, each in models if each.breakdown]
    if not split:
        return Section("", [])
    used = [key for key in _PARTS if any(parts.get(key) for *_, parts in split)]
    rows: list[list[Cell]] = [
        [
            _PARTS[key],
            *(each.output_tokens if key == "output" else parts.get(key, 0) for _, each, parts in split),
        ]
        for key in used
    ]
    rows.append(["total", *(sum(parts.values()) for *_, parts in split)])
    rows.append(["input that repeats a prefix", *(f"{each.repeated_share:.1%}" for _, each, _ in split)])
    names = [name for name, *_ in split]
    series = [Series(_PARTS[key], [parts.get(key, 0) for *_, parts in split]) for key in used]
    return Section(
        "Where the tokens go",
        [
            *([BarChart("Tokens by part", names, series, Axis("tokens"), in_terminal=False)] if used else []),
            Table([Column("part"), *(Column(name, COUNT) for name in names)], rows, marked=[len(used)]),
            f"A prompt cache could serve the input that repeats. {budget.prefix_method}",
        ],
    )


def waste_section(budget: Budget, models: Named) -> Section:
    if not budget.waste_method:
        return Section("", [])
    savings = [(name, each, saving) for name, each in models for saving in each.waste]
    if not savings:
        return Section("Waste", [f"No rewrite saves any tokens. {budget.waste_method.partition('. ')[0]}."])
    examples = {saving.rewrite: saving for *_, saving in savings}
    rows: list[list[Cell]] = [
        [rewrite, name, saving.tokens, saving.tokens / sum((each.breakdown or {}).values()), saving.cost_usd]
        for rewrite in examples
        for name, each, saving in savings
        if saving.rewrite == rewrite
    ]
    columns = [
        Column("rewrite"),
        Column("model"),
        Column("tokens saved", COUNT),
        Column("share", "{:.1%}"),
        Column("saving", dollars),
    ]
    pairs = [
        pair
        for each in examples.values()
        for pair in ((each.rewrite, _excerpt(each.before)), ("  becomes", _excerpt(each.after)))
    ]
    return Section(
        "Waste",
        [
            Table(columns, rows),
            Definitions(pairs, quotes=True),
            f"{budget.waste_method} The input is not changed.",
        ],
    )


def _excerpt(text: str) -> str:
    text = text.translate(_VISIBLE)
    return text if len(text) <= _EXAMPLE else f"{text[: _EXAMPLE - 1]}…"


def prices_section(models: Named) -> Section:
    listed = [
        (name, each) for name, each in models if each.rates.input is not None or each.rates.output is not None
    ]
    if not listed:
        return Section("", [])
    columns = [Column("model"), Column("input", dollars), Column("output", dollars)]
    columns += [Column("cached", dollars, missing="as input"), Column("source")]
    rows = [(name, m.rates.input, m.rates.output, m.rates.cached, m.price_source) for name, m in listed]
    notes: dict[str, list[str]] = {}
    for name, each in listed:
        for note in each.notes:
            notes.setdefault(note, []).append(name)
    said = [about(", ".join(names), note) for note, names in notes.items()]
    return Section("Prices", [Table(columns, rows, "US dollars per million tokens"), *said])
