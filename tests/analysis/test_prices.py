import decimal
import random
from collections import defaultdict
from datetime import UTC, date, datetime
from decimal import Decimal

import genai_prices
import pytest
from genai_prices.data import providers

from piecework.analysis.budget.prices import Cost, Prices, Rates, Tier, find_listing, parse_price
from piecework.errors import InputError

DAY = date(2026, 12, 1)


def flat(**rates):
    return Prices((Tier(Rates(**rates)),))


@pytest.mark.parametrize("price", ["0.50", 0.5, Decimal("0.5")])
def test_cost_is_exact_whatever_the_callers_precision(price):
    with decimal.localcontext(prec=1):
        assert str(flat(input=price, output=0.1).cost(1300).total) == "0.00065"
        assert flat(input=price, output=0.1).cost(1300, 3).total == Decimal("0.0006503")
        assert str(flat(input=price).cost(200_000_000).total) == "100"


def test_an_unknown_price_is_none_and_a_free_one_is_zero():
    assert Prices().cost(10, 10) == Prices().cost(10) == Prices().cost(0) == Cost(None, None, None)
    assert flat(input=1).cost(10**6, 1) == Cost(1, None, None)
    assert flat(output=1).cost(1, 10**6) == Cost(None, 1, None)
    assert flat(input=1).cost(10**6) == Cost(1, None, 1)
    assert flat(input=0, output=0).cost(5, 5) == Cost(0, 0, 0)


def test_each_kind_of_token_has_its_rate():
    prices = flat(input=2, output=10, cached=1, cache_write=3, reasoning=20)
    cost = prices.cost(1000, 100, cached=500, cache_write=200, reasoning=40)
    assert cost == Cost(Decimal("0.0017"), Decimal("0.0014"), Decimal("0.0031"))


@pytest.mark.parametrize("value", [-1, "-0.01", "nan", "sNaN", float("inf"), 1e9, "1e-999", "$2", "", True])
def test_a_bad_price_is_refused(value):
    with pytest.raises(InputError, match="USD per million"):
        parse_price(value)


@pytest.mark.parametrize("parts", [{"cached": 11}, {"cache_write": -1}, {"reasoning": 6}])
def test_parts_must_fit_their_whole(parts):
    with pytest.raises(InputError, match="cannot price"):
        flat(input=1).cost(10, 5, **parts)


def test_costs_equal_those_of_genai_prices():
    rng, compared = random.Random(0), 0
    for seller in providers:
        for model in rng.sample(seller.models, min(len(seller.models), 5)):
            listing = find_listing(model.id, seller.id, day=DAY)
            prices = listing and listing.prices
            if not prices or None in (prices.rates.input, prices.rates.output) or "day" in str(prices.notes):
                continue
            sizes = [rng.randrange(100, 9000), *(t.above + d for t in prices.tiers[1:] for d in (0, 1))]
            for size, batch in ((size, batch) for size in sizes for batch in (False, True)):
                usage = genai_prices.Usage(
                    input_tokens=size,
                    cache_read_tokens=40,
                    cache_write_tokens=7,
                    output_tokens=90,
                    output_reasoning_tokens=11,
                )
                theirs = genai_prices.calc_price(
                    usage,
                    model.id,
                    provider_id=seller.id,
                    genai_request_timestamp=datetime(2026, 12, 1, tzinfo=UTC),
                    price_context={"processing": "batch"} if batch else None,
                )
                ours = prices.cost(size, 90, cached=40, cache_write=7, reasoning=11, batch=batch)
                assert (ours.total, ours.output) == (theirs.total_price, theirs.output_price), prices.source
                compared += 1
    assert compared > 300


def test_a_model_listed_with_no_prices_is_free_unless_it_is_retired():
    prices = find_listing("gemma-3", "google", day=DAY).prices
    usage = genai_prices.Usage(input_tokens=9, output_tokens=9)
    assert (
        prices.cost(9, 9).total
        == genai_prices.calc_price(usage, "gemma-3", provider_id="google").total_price
        == 0
    )
    assert "listed as free" in prices.notes[0]
    assert find_listing("qwen-3-coder-480b", "cerebras", day=DAY).prices.cost(9, 9).total is None
    assert find_listing("whisper-large-v3", "groq", day=DAY).prices.cost(9, 9).total is None


def test_sums_by_tier_cost_what_their_requests_do():
    prices = Prices((Tier(Rates(1, 2, requests=5000)), Tier(Rates(3, 4, requests=5000), above=100)))
    assert [prices.tier(size) for size in (0, 100, 101)] == [0, 0, 1]
    groups = defaultdict(list)
    for size in range(0, 300, 7):
        groups[prices.tier(size)].append(size)
    summed = (prices.cost(sum(g), len(g), tier=tier, requests=len(g)).total for tier, g in groups.items())
    assert sum(summed) == sum(prices.cost(size, 1).total for size in range(0, 300, 7))


def test_a_listing_names_its_data_and_its_batch_rate():
    listing = find_listing("gpt-4o-2024-08-06", day=DAY)
    assert (listing.provider, listing.context) == ("openai", 128_000)
    assert f"genai-prices {genai_prices.__version__} (openai, gpt-4o" in listing.prices.source
    assert listing.prices.source in listing.prices.batch_source
    assert listing.prices.cost(10**6, batch=True).total == Decimal("1.25")
    resold = find_listing("gpt-4o", "azure", day=DAY).prices
    assert resold.cost(1000, batch=True) == resold.cost(1000)
    assert "no batch rate" in resold.batch_source


def test_prices_follow_the_date_but_not_the_hour():
    assert [find_listing("o3", day=date(2025, month, 1)).prices.rates.input for month in (5, 7)] == [10, 2]
    prices = find_listing("deepseek-chat", day=date(2025, 6, 1)).prices  # it was then cheaper at night
    usage = genai_prices.Usage(input_tokens=1000)
    hourly = {
        genai_prices.calc_price(
            usage, "deepseek-chat", genai_request_timestamp=datetime(2025, 6, 1, hour, tzinfo=UTC)
        ).total_price
        for hour in range(24)
    }
    assert prices.cost(1000).total == max(hourly) > min(hourly)
    assert "time of day" in prices.notes[0]
