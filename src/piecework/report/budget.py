"""The report of `budget`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal

from piecework.analysis.budget.models import OWN_PRICES
from piecework.analysis.budget.results import Budget, ModelBudget
from piecework.analysis.excerpts import Caveat
from piecework.errors import Advice, Remedy
from piecework.report.budget_details import (
    COUNT,
    Named,
    accuracy_section,
    context_section,
    dollars,
    prices_section,
    tokens_section,
    waste_section,
)
from piecework.report.document import Axis, BarChart, Block, Column, KeyFigure, Report, Section, Series, Table
from piecework.report.table import plural

_NOUNS = {"images": "image", "audio": "audio clip", "files": "attached file"}


def budget_report(budget: Budget) -> Report:
    models = list(zip(_labels(budget.models), budget.models, strict=True))
    counted = [(name, each) for name, each in models if each.requests]
    sections = [
        Section("Cost", list(_cost(budget, models))),
        accuracy_section(models),
        context_section(budget, counted),
        tokens_section(budget, counted),
        _time(budget, counted),
        waste_section(budget, counted),
        prices_section(models),
    ]
    return Report(
        "What does this traffic cost?",
        f"{plural(budget.requests, 'request')} in {plural(budget.records, 'record')}, "
        f"replayed through {plural(len(models), 'model')}. Costs are in US dollars.",
        [KeyFigure(name, dollars(each.cost_usd), _detail(budget, each)) for name, each in models],
        [*map(Caveat, _caveats(budget, models)), *budget.notes],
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
        return "nothing to count" if model.tokenizer else "no tokenizer"
    if model.requests < budget.requests:
        return f"logged usage of only {model.requests:,} of {budget.requests:,} requests"
    tokens = plural((model.input_tokens or 0) + (model.output_tokens or 0), "token")
    if model.cost_usd is None:
        return f"no price for its {tokens} ({model.accuracy})"
    return f"{tokens} ({model.accuracy})"


def _caveats(budget: Budget, models: Named) -> Iterator[str]:
    for name, each in models:
        if each.remedy:
            yield f"{name} has no tokenizer here. To estimate it with a stand-in, use: {each.remedy}"
    if unpriced := [name for name, each in models if each.requests and each.cost_usd is None]:
        yield Advice(f"No price is known for {', '.join(unpriced)}", OWN_PRICES, Remedy("use", "config"))
    if unknown := max(each.unknown_outputs for _, each in models):
        alike = all(each.unknown_outputs == unknown for _, each in models if each.tokenizer)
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
    if budget.bad_records:
        yield f"Left out: {plural(budget.bad_records, 'bad record')}."


def _cost(budget: Budget, models: Named) -> Iterator[Block]:
    is_partial = any(0 < each.requests < budget.requests for _, each in models)
    shown = {
        "accuracy": Column("accuracy"),
        **({"requests": Column("requests priced", COUNT)} if is_partial else {}),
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
    whole = [(name, each) for name, each in priced if each.requests == budget.requests]
    if len(whole) > 1:
        yield BarChart(
            "Cost of the log",
            [name for name, _ in whole],
            [
                Series(side, [float(getattr(each, f"{side}_cost_usd") or 0) for _, each in whole])
                for side in ("input", "output")
            ],
            Axis(format=lambda cost: dollars(Decimal(f"{cost:.6g}"))),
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


def _table(models: Named, shown: dict[str, Column], title: str = "") -> Table:
    rows = [[name, *(getattr(each, key) for key in shown)] for name, each in models]
    return Table([Column("model"), *shown.values()], rows, title)
