"""From a model's ledger to its figures: calibrated, priced and labelled."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import reduce
from itertools import accumulate

from piecework.analysis.budget.framing import apportion
from piecework.analysis.budget.models import Model
from piecework.analysis.budget.prices import EXACT, Cost
from piecework.analysis.budget.results import INPUT_PARTS, Calibration, ModelBudget, Overflow, RewriteSaving
from piecework.analysis.budget.tally import LISTED, NO_INPUT, Group, Ledger, Sums
from piecework.analysis.budget.waste import Waste
from piecework.analysis.excerpts import joined
from piecework.errors import Advice

_DIVIDING = Context(prec=20)
_DAYS = 30
_SUMS = len(Sums._fields)
_DOUBTS = 4
_FRAMINGS = {
    "openai": ", in OpenAI's published framing",
    "template": ", in its own chat template",
    "generic": "",
}


@dataclass(frozen=True, slots=True)
class Plan:
    requests_per_day: int | None
    reserve_output: int
    tokens_per_second: float | None


def summarize(
    model: Model, ledger: Ledger, plan: Plan, *, requests: int, repeated: float, waste: Waste | None
) -> ModelBudget:
    """`requests` is the number in the log, and `repeated` the tokens that the prefix table found."""
    result = ModelBudget(
        name=model.name,
        reason=model.reason,
        remedy=model.remedy,
        tokenizer=model.tokenizer.name if model.tokenizer else None,
        rates=model.prices.rates,
        price_source=model.prices.source,
        context=model.context,
    )
    if not ledger.groups:
        return result
    if ledger.doubts[NO_INPUT] == requests and not any(
        Sums(*sums[:_SUMS]).counted_output for sums in ledger.groups.values()
    ):
        return replace(result, reason="the log holds only usage, and none of it is this model's")
    calibration = _calibration(model, ledger)
    factor = calibration.input_factor if calibration else 1
    sizes, bills, breakdown = _settle(model, ledger, factor, calibration.output_factor if calibration else 1)
    total: Counter[str] = Counter()
    for bill in bills.values():
        total.update(bill)
    costs = [_price(model, tier, batch, bill) for (tier, batch), bill in bills.items()]
    count, unknown = total["requests"], ledger.totals["unknown"]
    output = None if unknown == count else total["output"]
    cost = _sum(each.total for each in costs)
    sent, received = _sum(each.input for each in costs), _sum(each.output for each in costs)
    daily = None if plan.requests_per_day is None else _share(cost, plan.requests_per_day, count)
    room = None if model.context is None else model.context - plan.reserve_output
    seconds = output / plan.tokens_per_second if output is not None and plan.tokens_per_second else None
    batched = sum(bill["requests"] for (_, batch), bill in bills.items() if batch)
    p50, p95, largest = _percentiles(sizes)
    result = replace(
        result,
        input_tokens=total["input"],
        output_tokens=output,
        cost_usd=cost,
        overflowing=None if room is None else sum(number for size, number in sizes.items() if size > room),
        requests=count,
        unknown_outputs=unknown,
        assumed_outputs=ledger.totals["assumed"],
        batch_requests=batched,
        cached_tokens=total["cached"],
        cache_write_tokens=total["cache_write"],
        reasoning_tokens=total["reasoning"],
        input_cost_usd=sent,
        output_cost_usd=None if output is None else received,
        cost_per_request_usd=_share(cost, 1, count),
        cost_per_day_usd=daily,
        cost_per_month_usd=_share(daily, _DAYS, 1),
        p50_tokens=p50,
        p95_tokens=p95,
        max_tokens=largest,
        overflows=() if room is None else _overflows(ledger, factor, room),
        generation_seconds=seconds,
        seconds_per_request=None if seconds is None else seconds / (count - unknown),
        calibration=calibration,
        notes=tuple(_notes(model, ledger, batched)),
    )
    if model.tokenizer is None:
        covered = f"the provider's own usage, logged for {count:,} of {requests:,} requests"
        is_exact = count == requests and not ledger.totals["assumed"]
        why = Advice(model.reason)
        reason = Advice(f"{why.problem}; {covered}", *why.remedies)
        return replace(result, accuracy="exact" if is_exact else "estimate", reason=reason)
    counted = sum(sum(sums[_SUMS:]) for sums in ledger.groups.values())
    visible = total["input"] - breakdown.get("unseen", 0)
    again = round(min((repeated + ledger.totals["repeated"]) / counted, 1) * visible) if counted else 0
    doubts = _doubts(model, ledger, calibration, count)
    return replace(
        result,
        accuracy="estimate" if doubts else "exact",
        reason=joined(*doubts, by="; ")
        or model.reason + _FRAMINGS[model.framing] * bool(ledger.totals["chats"]),
        breakdown=breakdown | {"output": total["output"]},
        repeated_tokens=again,
        repeated_share=again / total["input"] if total["input"] else 0.0,
        waste=tuple(_savings(waste, total, sent, received, visible / counted)) if waste and counted else (),
    )


def _calibration(model: Model, ledger: Ledger) -> Calibration | None:
    totals = ledger.totals
    counted, logged = totals["counted_input"], totals["logged_input"]
    if not (counted and logged):
        return None
    said, billed = totals["counted_output"], totals["logged_output"]
    has_output = said > 0 and billed > 0
    return Calibration(
        totals["compared"],
        counted,
        logged,
        counted / logged - 1,
        totals["distance"] / logged,
        said / billed - 1 if has_output else None,
        logged / counted,
        billed / said if has_output and not model.exact else 1.0,
    )


def _settle(
    model: Model, ledger: Ledger, input_factor: float, output_factor: float
) -> tuple[Counter[int], dict[tuple[int, bool], Counter[str]], dict[str, int]]:
    """The requests of each size, the sums by tier and batch, and the parts of the input."""
    sizes: Counter[int] = Counter()
    bills: dict[tuple[int, bool], Counter[str]] = defaultdict(Counter)
    breakdown = dict.fromkeys((*INPUT_PARTS, "unseen"), 0)
    for key, numbers in ledger.groups.items():
        group, sums = Group(*key), Sums(*numbers[:_SUMS])
        factor = 1 if group.logged else input_factor
        size = round(group.size * factor)
        sizes[size] += sums.requests
        sent = size * sums.requests
        if sent:
            for name, tokens in zip(breakdown, apportion([*numbers[_SUMS:], sums.unseen], sent), strict=True):
                breakdown[name] += tokens
        cached = min(round(sums.cached * factor), sent)
        output = round(sums.counted_output * output_factor) + sums.settled_output
        bills[model.prices.tier(size), group.batch].update(
            requests=sums.requests,
            input=sent,
            output=output,
            cached=cached,
            cache_write=min(round(sums.cache_write * factor), sent - cached),
            reasoning=min(sums.reasoning, output),
        )
    if not breakdown["unseen"]:
        del breakdown["unseen"]
    return sizes, bills, breakdown


def _price(model: Model, tier: int, batch: bool, bill: Counter[str]) -> Cost:
    details = {name: bill[name] for name in ("cached", "cache_write", "reasoning", "requests")}
    return model.prices.cost(bill["input"], bill["output"], batch=batch, tier=tier, **details)


def _sum(amounts: Iterable[Decimal | None]) -> Decimal | None:
    listed = list(amounts)
    known = [amount for amount in listed if amount is not None]
    return reduce(EXACT.add, known, Decimal(0)) if len(known) == len(listed) else None


def _share(amount: Decimal | None, part: int, whole: int) -> Decimal | None:
    return None if amount is None else _DIVIDING.divide(EXACT.multiply(amount, part), whole)


def _percentiles(sizes: Counter[int]) -> list[int]:
    """p50, p95 and the maximum, by nearest rank."""
    ordered = sorted(sizes)
    ranks = list(accumulate(sizes[size] for size in ordered))
    return [ordered[bisect_left(ranks, -(-ranks[-1] * percent // 100))] for percent in (50, 95, 100)]


def _overflows(ledger: Ledger, factor: float, room: int) -> tuple[Overflow, ...]:
    counted, logged = ledger.largest
    every = [*(each._replace(size=round(each.size * factor)) for each in counted), *logged]
    over = sorted((each for each in every if each.size > room), reverse=True)[:LISTED]
    return tuple(Overflow(each.source, each.record, each.turn, each.size) for each in over)


def _doubts(model: Model, ledger: Ledger, calibration: Calibration | None, requests: int) -> list[str]:
    doubts = [] if model.exact else [model.reason]
    found = sorted(ledger.doubts.items(), key=lambda item: (-item[1], item[0]))[:_DOUBTS]
    if assumed := ledger.totals["assumed"]:
        found.append(("output is assumed", assumed))
    doubts += [
        joined(why, f" ({number:,} of {requests:,} requests)" * (number < requests)) for why, number in found
    ]
    if calibration and calibration.absolute_error:
        doubts.append(f"calibrated on the logged usage of {calibration.requests:,} of {requests:,} requests")
    return doubts


def _notes(model: Model, ledger: Ledger, batched: int) -> Iterator[str]:
    yield from model.prices.notes
    if batched and model.prices.rates.input is not None:
        yield f"For its batch requests, {model.prices.batch_source}."
    if ledger.totals["borrowed_cache"]:
        yield "Where another model's usage shows cached input, the same share is taken as cached here."


def _savings(
    waste: Waste, total: Counter[str], sent: Decimal | None, received: Decimal | None, factor: float
) -> Iterator[RewriteSaving]:
    costs = {"input": sent, "output": received}
    for saving in waste.savings:
        sides = {side: round(tokens * factor) for side, tokens in saving.by_part.items() if total[side]}
        cost = _sum(_share(costs[side], tokens, total[side]) for side, tokens in sides.items())
        yield RewriteSaving(saving.rewrite, sum(sides.values()), cost, saving.before, saving.after)
