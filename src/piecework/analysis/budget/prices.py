"""What tokens cost, exactly. Rates are USD per million tokens, and an unknown rate is None, never zero.

Listed prices and context windows come from the data that ships inside genai-prices. Its updater is never run.
"""

from __future__ import annotations

import decimal
import difflib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from piecework.errors import InputError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

Amount = Decimal | int | float | str

MAX_PRICE = Decimal(100_000)
MAX_PLACES = 24
# Wide enough that no sum of counts times rates is rounded, whatever the caller's own context is.
EXACT = decimal.Context(prec=80)
_SIDE_OF_RATE = {
    **dict.fromkeys(("input", "cached", "cache_write"), "input"),
    **dict.fromkeys(("output", "reasoning"), "output"),
}

_KEYS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "reasoning": "output_reasoning_mtok",
    "requests": "requests_kcount",
}
_BATCH = {"processing": "batch"}


def parse_price(value: object, label: str = "price") -> Decimal:
    """`value` as USD per million tokens. A float is read as it prints, so 0.1 is one tenth."""
    try:
        price = Decimal(str(value))
    except (ArithmeticError, ValueError):
        price = Decimal("NaN")
    if not (price.is_finite() and 0 <= price <= MAX_PRICE):
        rule = f"a number from 0 to {MAX_PRICE:,}, never negative"
    elif price != round_price(price, MAX_PLACES):
        rule = f"a number with at most {MAX_PLACES} decimal places"
    else:
        return _tidy(price.copy_abs())
    raise InputError(
        f"{label} is {value!s:.40}, but must be {rule}; give USD per million tokens, such as 2.50"
    )


def round_price(price: Decimal, places: int) -> Decimal:
    return _tidy(price.quantize(Decimal(f"1e-{places}"), context=EXACT))


@dataclass(frozen=True)
class Rates:
    """USD per million tokens."""

    input: Decimal | None = None
    output: Decimal | None = None
    cached: Decimal | None = None
    """Input read from the provider's cache. None where it is billed as other input is."""
    cache_write: Decimal | None = None
    """Input written to that cache. None where it is billed as other input is."""
    reasoning: Decimal | None = None
    """None where it is billed as other output is."""
    requests: Decimal | None = None
    """A fee per million requests, which is counted with the input."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (rate := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, parse_price(rate, f"the {field.name} price"))


@dataclass(frozen=True)
class Tier:
    """The rates for every token of a request whose input is longer than `above` tokens."""

    standard: Rates = Rates()
    batch: Rates | None = None
    """None where no batch rate is known, and a batch is billed at the standard rates."""
    above: int = 0


@dataclass(frozen=True)
class Cost:
    """USD. A side whose price is unknown is None, and so is the total if that side has any tokens."""

    input: Decimal | None
    output: Decimal | None
    total: Decimal | None


@dataclass(frozen=True)
class Prices:
    """One model's prices. `Prices()` knows none.

    >>> Prices((Tier(Rates(input=Decimal("0.50"))),)).cost(1300).total
    Decimal('0.00065')
    """

    tiers: tuple[Tier, ...] = (Tier(),)
    """From the shortest requests up."""
    source: str = "unknown"
    """Where the rates come from, such as `genai-prices 0.4.0 (openai, gpt-4o)`."""
    batch_source: str = "no batch rate is known, so batches are billed at the standard rates"
    """A clause to show where the log holds a batch."""
    notes: tuple[str, ...] = ()
    """Sentences on what else a reader should know of these rates."""

    @property
    def rates(self) -> Rates:
        """The standard rates for a short request."""
        return self.tiers[0].standard

    def tier(self, input_tokens: int) -> int:
        """The index of the tier that bills a request of this size."""
        index = len(self.tiers) - 1
        while index and input_tokens <= self.tiers[index].above:
            index -= 1
        return index

    def cost(
        self,
        input_tokens: int,
        output_tokens: int = 0,
        *,
        cached: int = 0,
        cache_write: int = 0,
        reasoning: int = 0,
        batch: bool = False,
        tier: int | None = None,
        requests: int = 1,
    ) -> Cost:
        """What one request costs.

        `cached` and `cache_write` are parts of `input_tokens`, and `reasoning` is part of `output_tokens`.
        To price many requests at once, sum their counts by `tier(input_tokens)` and `batch`, and pass each
        sum with its `tier` and its number of `requests`. The result is the same.
        """
        fresh, visible = input_tokens - cached - cache_write, output_tokens - reasoning
        if min(fresh, visible, cached, cache_write, reasoning, requests) < 0:
            raise InputError(
                f"cannot price {input_tokens} input tokens ({cached} cached, {cache_write} written to the "
                f"cache) and {output_tokens} output tokens ({reasoning} of reasoning); pass counts that are "
                "not negative, with each part included in its whole"
            )
        chosen = self.tiers[self.tier(input_tokens) if tier is None else tier]
        rates = chosen.batch if batch and chosen.batch else chosen.standard
        fees = requests if rates.requests else 0
        sent = _side(
            rates.input,
            fresh,
            (rates.cached, cached),
            (rates.cache_write, cache_write),
            (rates.requests, fees),
        )
        received = _side(rates.output, visible, (rates.reasoning, reasoning))
        if sent is None:
            return Cost(None, received, None if input_tokens else received)
        if received is None:
            return Cost(sent, None, None if output_tokens else sent)
        return Cost(sent, received, _tidy(EXACT.add(sent, received)))


def _side(rate: Decimal | None, count: int, *others: tuple[Decimal | None, int]) -> Decimal | None:
    if rate is None:
        return None
    millionths = EXACT.multiply(rate, count)
    for own_rate, own_count in others:
        if own_count:
            millionths = EXACT.fma(rate if own_rate is None else own_rate, own_count, millionths)
    return _tidy(EXACT.scaleb(millionths, -6))


def _tidy(amount: Decimal) -> Decimal:
    """Without trailing zeros, but 100 rather than 1E+2."""
    return EXACT.add(EXACT.normalize(amount), 0)


def reprice(listed: Prices, rates: Mapping[str, Decimal], batch_discount: Decimal | None) -> Prices:
    """`listed`, with the user's rates at every size of request. Other rates keep their ratio to those."""
    if not rates and batch_discount is None:
        return listed
    tiers = tuple(_reprice_tier(tier, rates, batch_discount) for tier in listed.tiers)
    if listed.rates == Rates():
        prices = replace(listed, tiers=tiers, source="your own prices") if rates else listed
    elif rates:
        own = ", ".join(rate.replace("_", " ") for rate in rates)
        notes = () if {"input", "output"} <= rates.keys() else listed.notes
        if tiers[0].standard != replace(listed.rates, **rates) or (tiers[0].batch and batch_discount is None):
            notes += (
                "Cache, batch and reasoning rates that you did not set keep their listed ratio to yours.",
            )
        source = f"your own prices for {own}, otherwise {listed.source}"
        prices = Prices(
            tiers, source, listed.batch_source.replace("rates are from", "ratios are from"), notes
        )
    else:
        prices = replace(listed, tiers=tiers)
    if batch_discount is None:
        return prices
    return replace(prices, batch_source=f"batches get your own batch_discount of {batch_discount}")


def _reprice_tier(tier: Tier, rates: Mapping[str, Decimal], batch_discount: Decimal | None) -> Tier:
    def repriced(old: Rates) -> Rates:
        new: dict[str, Decimal | None] = {"requests": None} if "input" in rates else {}
        for rate, side in _SIDE_OF_RATE.items():
            if anchor := next((name for name in (rate, side) if name in rates), None):
                new[rate] = _in_proportion(rates[anchor], old, tier.standard, rate, anchor)
        return replace(old, **new)

    standard = replace(repriced(tier.standard), **rates)
    if batch_discount is None:
        return Tier(standard, tier.batch and repriced(tier.batch), tier.above)
    share = EXACT.subtract(1, batch_discount)
    batch = {
        rate: round_price(EXACT.multiply(price, share), MAX_PLACES)
        for rate, price in vars(standard).items()
        if price is not None
    }
    return Tier(standard, Rates(**batch), tier.above)


def _in_proportion(own: Decimal, old: Rates, standard: Rates, rate: str, anchor: str) -> Decimal | None:
    """`own`, times the ratio of `old`'s `rate` to the `standard` rate that `own` replaces."""
    side = _SIDE_OF_RATE[rate]
    price, base = getattr(old, rate), getattr(standard, anchor)
    if price is None and rate != anchor:
        return None
    if price is None or base is None:
        price, base = getattr(old, side), getattr(standard, side)
    if price is None or not base:
        return own
    return round_price(EXACT.divide(EXACT.multiply(own, price), base), MAX_PLACES)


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
