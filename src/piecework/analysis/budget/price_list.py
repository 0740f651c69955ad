"""Prices and context windows from the data that ships inside genai-prices. Its updater is never run."""

from __future__ import annotations

import difflib
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from piecework.analysis.budget.prices import MAX_PLACES, Prices, Rates, Tier, round_price
from piecework.errors import InputError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

_KEYS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "reasoning": "output_reasoning_mtok",
    "requests": "requests_kcount",
}
_BATCH = {"processing": "batch"}


class Listing(NamedTuple):
    provider: str
    prices: Prices
    context: int | None


def data_version() -> str:
    """Such as `genai-prices 0.4.0`."""
    from importlib.metadata import version

    return f"genai-prices {version('genai-prices')}"


def find_listing(name: str, provider: str | None = None, *, day: date | None = None) -> Listing | None:
    """The prices in force on `day`, by default today. Without `provider`, the name must imply one."""
    seller = _named_provider(provider) if provider else _implied_provider(name)
    model = seller and seller.find_model(name, all_providers=_providers())
    if not seller or not model:
        return None
    moment, varies = _dearest_moment(model, day or datetime.now(UTC).date())
    standard = model.get_prices(moment)
    # A reseller that falls back on the maker's list does not offer the maker's discounts.
    batch = model.get_prices(moment, _BATCH) if any(model is own for own in seller.models) else standard
    starts = {0} | {
        tier.start
        for prices in (standard, batch)
        for key in _KEYS.values()
        for tier in getattr(getattr(prices, key), "tiers", ())
    }
    tiers = tuple(
        Tier(_rates(standard, start), None if batch == standard else _rates(batch, start), start)
        for start in sorted(starts)
    )
    notes = [f"A request of over {tier.above:,} input tokens is billed at other rates." for tier in tiers[1:]]
    # The list has no prices for a free model, nor for some that are no longer sold.
    if not any(vars(standard).values()) and not model.deprecated:
        tiers = (Tier(Rates(input=Decimal(0), output=Decimal(0))),)
        notes.append("The model is listed as free, or as part of a subscription.")
    if varies:
        notes.append("Prices vary with the time of day; the dearest are used.")
    source = f"{data_version()} ({seller.id}, {model.id})"
    batch_source = f"batch rates are from {source}" if tiers[0].batch else Prices.batch_source
    return Listing(seller.id, Prices(tiers, source, batch_source, tuple(notes)), model.context_window)


def nearest_listed(name: str) -> str | None:
    """A listed name that `name` may be a slip for."""
    lowered = name.lower()
    names = {model.id for seller in _providers() if seller.model_match for model in seller.models} - {lowered}
    close = difflib.get_close_matches(lowered, sorted(names), cutoff=0.8)
    return next(filter(find_listing, close), None)


def _providers() -> list[Provider]:
    # Not its current snapshot, which an updater elsewhere in the process may have replaced.
    from genai_prices.data import providers

    return providers


def _implied_provider(name: str) -> Provider | None:
    matches = (
        seller for seller in _providers() if seller.model_match and seller.model_match.is_match(name.lower())
    )
    return next(matches, None)


def _named_provider(name: str) -> Provider:
    from genai_prices.data_snapshot import find_provider_by_id

    if seller := find_provider_by_id(_providers(), name):
        return seller
    known = [seller.id for seller in _providers()]
    near = difflib.get_close_matches(name.lower(), known, n=1)
    remedy = f"did you mean {near[0]!r}?" if near else f"name one of {', '.join(known)}"
    raise InputError(f"{data_version()} has no provider {name!r:.60}; {remedy}")


def _dearest_moment(model: ModelInfo, day: date) -> tuple[datetime, bool]:
    """And whether any other is cheaper. A budget must not depend on the hour at which it is run."""
    moments = [datetime.combine(day, time(hour, minute), UTC) for hour in range(24) for minute in (0, 30)]
    distinct = {id(model.get_prices(moment)): moment for moment in moments}.values()
    rates = {moment: _rates(model.get_prices(moment), 0) for moment in distinct}
    dearest = max(rates, key=lambda moment: (rates[moment].input or 0, rates[moment].output or 0))
    return dearest, len(set(rates.values())) > 1


def _rates(prices: ModelPrice, above: int) -> Rates:
    rates = {}
    for field, key in _KEYS.items():
        if (price := getattr(prices, key)) is None:
            continue
        if not isinstance(price, Decimal):
            price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
        rates[field] = round_price(price * 1000 if field == "requests" else price, MAX_PLACES)
    return Rates(**rates)
