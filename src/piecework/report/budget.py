"""The report of `budget`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from piecework.analysis.budget.models import OWN_PRICES
from piecework.analysis.budget.results import Billed, Budget, ModelBudget
from piecework.analysis.excerpts import Caveat, joined, unquoted
from piecework.errors import Advice, Excerpt, Remedy, about
from piecework.report.bill import (
    COUNT,
    DOLLARS,
    Named,
    billed_figures,
    cache_blocks,
    dearest_blocks,
    dollars,
    group_blocks,
    private,
)
from piecework.report.document import (
    Axis,
    BarChart,
    Block,
    Cell,
    Column,
    Definitions,
    KeyFigure,
    Report,
    Section,
    Series,
    Table,
)
from piecework.report.table import plural

_NOUNS = {"images": "image", "audio": "audio clip", "videos": "video", "files": "attached file"}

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
    "attachments": "images, audio, files",
    "unseen": "billed but not in the log",
    "output": "output",
}


def budget_report(budget: Budget) -> Report:
    if budget.replayed:
        models = list(zip(_labels(budget.models), budget.models, strict=True))
        summary = f"replayed through {plural(len(models), 'model')}"
    else:
        models = [private(each, number) for number, each in enumerate(budget.models, 1)]
        summary = f"priced as billed on {plural(len(models), 'model')}"
    counted = [(name, each) for name, each in models if each.requests]
    figures = billed_figures(budget)
    if budget.replayed:
        figures += [KeyFigure(name, dollars(each.cost_usd), _detail(budget, each)) for name, each in models]
    sections = [
        Section("Cost", list(_cost(budget, models))),
        Section("Groups", list(group_blocks(budget, models))),
        Section("Caching", list(cache_blocks(budget, counted))),
        Section("Dearest requests", list(dearest_blocks(budget, models))),
        _accuracy(models),
        _context(budget, counted),
        _tokens(counted),
        _time(budget, counted),
        _waste(budget, counted),
        _prices(budget, models),
    ]
    return Report(
        "What would this traffic cost?" if budget.replayed else "What did this traffic cost?",
        f"{plural(budget.requests, 'request')} in {plural(budget.records, 'record')}, {summary}. "
        "Costs are in US dollars.",
        figures,
        [*(it if isinstance(it, Excerpt) else Caveat(it) for it in _caveats(budget, models)), *budget.notes],
        [section for section in sections if section.blocks],
    )


def _labels(models: Sequence[ModelBudget]) -> list[str]:
    """Names without their owner or folder, unless two would then be alike."""
    short = [each.name.rstrip("/").rpartition("/")[2] or each.name for each in models]
    names = [each.name for each in models]
    return [
        brief if short.count(brief) == 1 else each.name + f"={each.tokenizer}" * (names.count(each.name) > 1)
        for brief, each in zip(short, models, strict=True)
    ]


def _detail(budget: Budget, model: ModelBudget) -> str:
    if not model.requests:
        return "nothing to count" if model.remedy is None else "no tokenizer"
    if model.requests < budget.requests:
        return f"only {model.requests:,} of {budget.requests:,} requests"
    tokens = plural((model.input_tokens or 0) + (model.output_tokens or 0), "token")
    if model.cost_usd is None:
        return f"no price for its {tokens} ({model.accuracy})"
    return f"{tokens} ({model.accuracy})"


def _caveats(budget: Budget, models: Named) -> Iterator[str]:
    for name, each in models:
        if each.remedy and budget.replayed:
            yield f"{name} has no tokenizer here. To estimate it with a stand-in, use: {each.remedy}"
        elif not budget.replayed and each.uncounted_requests:
            number = plural(each.uncounted_requests, "request")
            yield joined(f"Left out: {number} to ", name, ", with no usage and no way to count.")
    if budget.replayed and budget.billed:
        yield from _missing_text(budget.billed, models)
    if unpriced := [name for name, each in models if each.input_tokens is not None and each.cost_usd is None]:
        yield _advice("No price is known for ", unpriced, OWN_PRICES, Remedy("use", "config"))
    outputs = [each.unknown_outputs for _, each in models if each.requests]
    if unknown := max(outputs, default=0) if budget.replayed else sum(outputs):
        alike = len(set(outputs)) == 1 or not budget.replayed
        yield Advice(
            f"The output of {'' if alike else 'up to '}{plural(unknown, 'request')} is unknown, and "
            "is left out of the cost",
            Remedy("to include it, give", "assume_output"),
        )
    if any(each.assumed_outputs for _, each in models):
        yield f"Where the log holds no output, {plural(budget.assume_output or 0, 'token')} are assumed."
    if budget.not_counted:
        listed = ", ".join(plural(number, _NOUNS[kind]) for kind, number in budget.not_counted.items())
        yield f"Not counted: {listed}. Only a model's own logged usage includes them."
    if budget.unbilled:
        yield f"Not billed: {', '.join(f'{why} ({number:,})' for why, number in budget.unbilled.items())}."
    if budget.bad_records:
        yield f"Left out: {plural(budget.bad_records, 'bad record')}."


def _missing_text(billed: Billed, models: Named) -> Iterator[str]:
    """Another model is counted from the text, which a log may leave out or cut short."""
    if empty := [name for name, each in models if not (each.requests or each.remedy)]:
        remedy = Remedy(
            "to price the logged counts at other rates, name no model and give", "price_in price_out"
        )
        yield _advice("The log has no request's text to count for ", empty, remedy)
    if short := [
        name
        for name, each in models
        if each.requests == billed.requests and (each.input_tokens or 0) * 4 < billed.input_tokens
    ]:
        yield (
            f"On {', '.join(short)}, the log's text is under a quarter of the input that was billed. "
            "If the log leaves part of each request out, that cost is too low."
        )


def _advice(problem: str, names: Sequence[str], *remedies: Remedy) -> Advice:
    """Advice cannot be an excerpt, so it has only the names that a page may show."""
    return Advice(problem + ", ".join(map(unquoted, names)), *remedies)


def _cost(budget: Budget, models: Named) -> Iterator[Block]:
    is_partial = any(0 < each.requests < budget.requests for _, each in models)
    shown = {
        "accuracy": Column("accuracy"),
        **({"requests": Column("requests", COUNT)} if is_partial or not budget.replayed else {}),
        "input_tokens": Column("input tokens", COUNT),
        "output_tokens": Column("output tokens", COUNT),
        "cost_usd": Column("cost", dollars),
        "cost_per_request_usd": Column("per request", dollars),
        "overflowing": Column("overflowing", COUNT),
    }
    yield _table(models, shown)
    priced = [(name, each) for name, each in models if each.cost_usd is not None]
    if not priced:
        return
    shown = {"input_cost_usd": Column("input", dollars), "output_cost_usd": Column("output", dollars)}
    title = "Input and output"
    if budget.requests_per_day is not None:
        shown |= {
            "cost_per_day_usd": Column("a day", dollars),
            "cost_per_month_usd": Column("30 days", dollars),
        }
        title += f", and the cost at {plural(budget.requests_per_day, 'request')} a day"
    yield _table(priced, shown, title)
    whole = [(name, each) for name, each in priced if not each.uncounted_requests]
    if len(whole) > 1:
        yield BarChart(
            "Cost of the log",
            [name for name, _ in whole],
            [
                Series(side, [float(getattr(each, f"{side}_cost_usd") or 0) for _, each in whole])
                for side in ("input", "output")
            ],
            DOLLARS,
            in_terminal=False,
        )
    special = {
        "cached_tokens": Column("cached tokens", COUNT),
        "cache_write_tokens": Column("written to cache", COUNT),
        "reasoning_tokens": Column("reasoning tokens", COUNT),
        "batch_requests": Column("batch requests", COUNT),
    }
    if used := {key: column for key, column in special.items() if any(getattr(m, key) for _, m in priced)}:
        yield _table(priced, used, "Included above, at their own rates where the model has them")


def _time(budget: Budget, models: Named) -> Section:
    if budget.tokens_per_second is None or not models:
        return Section("", [])
    shown = {
        "generation_seconds": Column("all requests", _duration),
        "seconds_per_request": Column("per request", _duration),
    }
    title = f"At {budget.tokens_per_second:g} output tokens a second, one request at a time"
    return Section("Generation time", [_table(models, shown, title)])


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def _table(models: Sequence[tuple[str, object]], shown: dict[str, Column], title: str = "") -> Table:
    rows = [[name, *(getattr(each, key) for key in shown)] for name, each in models]
    return Table([Column("model"), *shown.values()], rows, title)


def _accuracy(models: Named) -> Section:
    blocks: list[Block] = [_reason(joined(name, f" ({each.accuracy})"), each.reason) for name, each in models]
    if remedies := [("for an estimate, use", each.remedy) for _, each in models if each.remedy]:
        blocks.append(Definitions(remedies))
    if fits := [(name, each.calibration) for name, each in models if each.calibration]:
        shown = {
            "requests": Column("requests", COUNT),
            "counted_input": Column("our input", COUNT),
            "logged_input": Column("logged", COUNT),
            "input_error": Column("error", "{:+.1%}"),
            "absolute_error": Column("absolute", "{:.1%}"),
            "output_error": Column("output error", "{:+.1%}"),
            "input_factor": Column("factor", "{:.2f}"),
            "input_offset": Column("offset", "{:+,.0f}"),
        }
        blocks += [
            _table(fits, shown, "Our counts against the provider's usage, before calibration"),
            "These requests are priced as logged. Estimates for the others take the factor and the offset.",
        ]
    return Section("How sure the counts are", blocks)


def _reason(subject: str, reason: str) -> str:
    if isinstance(reason, Advice) and reason.remedies:
        return about(unquoted(subject), reason)
    return joined(subject, ": ", reason, "." * (not reason.endswith(".")))


def _context(budget: Budget, models: Named) -> Section:
    if not models:
        return Section("", [])
    reserved = f", with {budget.reserve_output:,} kept free for output" if budget.reserve_output else ""
    columns = [Column("model"), *(Column(name, COUNT) for name in ("p50", "p95", "max", "window"))]
    columns += [Column("fullest", "{:.1%}"), Column("overflowing", COUNT)]
    rows = [
        (name, m.p50_tokens, m.p95_tokens, m.max_tokens, m.context, _fullest(budget, m), m.overflowing)
        for name, m in models
    ]
    marked = [row for row, (_, each) in enumerate(models) if each.overflowing]
    blocks: list[Block] = [Table(columns, rows, f"Input tokens in a request{reserved}", marked)]
    columns = [Column("record"), *(Column(name, COUNT) for name in ("request", "input tokens", "over by"))]
    for name, each in models:
        if each.overflowing and each.context:
            largest = [
                (
                    Excerpt(f"{o.source}:{o.record}", str(o.record)),
                    o.turn,
                    o.input_tokens,
                    o.over_by,
                )
                for o in each.overflows[:_LISTED]
            ]
            more = ", of which these are the largest" * (each.overflowing > _LISTED)
            blocks.append(
                Table(
                    columns,
                    largest,
                    joined("Too long for ", name, f": {plural(each.overflowing, 'request')}{more}"),
                )
            )
    if any(each.overflows[_LISTED:] for _, each in models):
        blocks.append(Advice(f"Up to {_LISTED} requests are listed", Remedy("list more with", "json", True)))
    if windowless := [name for name, each in models if each.context is None]:
        remedies = Remedy("give", "context"), Remedy("use", "config")
        blocks.append(_advice("No window is known for ", windowless, *remedies))
    capped = [(name, each) for name, each in models if each.input_cap]
    blocks += [joined(name, f" takes at most {each.input_cap:,} input tokens.") for name, each in capped]
    return Section("Context window", blocks)


def _fullest(budget: Budget, model: ModelBudget) -> float | None:
    if not model.context:
        return None
    size = model.max_tokens or 0
    return max((size + budget.reserve_output) / model.context, size / (model.input_cap or model.context))


def _tokens(models: Named) -> Section:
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
    names = [name for name, *_ in split]
    series = [Series(_PARTS[key], [parts.get(key, 0) for *_, parts in split]) for key in used]
    return Section(
        "Where the tokens go",
        [
            *([BarChart("Tokens by part", names, series, Axis("tokens"), in_terminal=False)] if used else []),
            Table([Column("part"), *(Column(name, COUNT) for name in names)], rows, marked=[len(used)]),
        ],
    )


def _waste(budget: Budget, models: Named) -> Section:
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


def _prices(budget: Budget, models: Named) -> Section:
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
    said = [_reason(joined(*names, by=", "), note) for note, names in notes.items()]
    when = "today" if budget.replayed else "at each model's last request"
    return Section("Prices", [Table(columns, rows, f"US dollars per million tokens, {when}"), *said])
