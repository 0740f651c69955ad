"""Both sides of each limit on a price, and on what another machine may send or take."""

from decimal import Decimal

import pytest
from support.edges import edge
from support.llm_mock import completion, running_llm

import piecework
from piecework.catalog import openai_download
from piecework.course.ask_endpoint import Endpoint


@pytest.mark.parametrize(
    ("limit", "past", "message"),
    [
        ("100000", "100000.01", "0 to 100,000"),
        ("0", "-0.01", "0 to 100,000"),
        ("1e-24", "1e-25", "24 decimal"),
    ],
)
def test_a_price_in_a_budget(limit, past, message):
    def cost(price):
        return piecework.budget(models="bytes", texts=["a"], price_in=price, price_out=0).models[0].cost_usd

    assert edge(cost, limit, message, past=past) == Decimal(limit) / 10**6


@pytest.mark.parametrize(("limit", "past"), [(100_000, 100_001), (0, -0.01)])
def test_a_price_in_languages(limit, past):
    def measure(price):
        return piecework.languages(piecework.load("bytes"), texts={"en": "a", "es": "b"}, price_in=price)

    assert edge(measure, limit, "0 to 100,000", past=past).price_in == limit


def test_the_wait_for_a_download(monkeypatch):
    def patience(seconds):
        monkeypatch.setenv("PIECEWORK_TIMEOUT", str(seconds))
        return openai_download._patience()

    assert edge(patience, 86_400, "up to a day") == 86_400


def test_the_wait_for_a_model_and_the_size_of_its_reply():
    with running_llm() as llm:
        endpoint = edge(lambda seconds: Endpoint(llm.url, timeout=seconds), 3600, "up to 3600 seconds")

        def answer(size):
            llm.reply = completion("Yes.").ljust(size)
            return endpoint.complete("Answer.", "Well?")

        assert edge(answer, 1_000_000, "over 1,000,000 bytes") == "Yes."
