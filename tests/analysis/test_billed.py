"""A log priced as it was billed."""

import json
from decimal import Decimal

import pytest

import piecework
from piecework.analysis.budget import api, groups
from piecework.corpus.logs import read_values
from piecework.errors import DownloadError, InputError
from piecework.report.budget import budget_report


def call(model="gpt-4o", sent=1_000, received=0, cached=0, **more):
    usage = {"prompt_tokens": sent, "completion_tokens": received}
    return {"model": model, "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}}, **more}


def no_loading(name, offline):
    raise AssertionError(f"{name} was loaded")


def billed(*records, loader=no_loading, **options):
    return piecework.budget(records=records, loader=loader, **options)


def costs(result):
    return {each.name: each.cost_usd for each in result.models}


def test_each_request_takes_its_own_models_price_on_its_own_date():
    days = [call("o3", timestamp=f"2025-0{month}-01T00:00:00Z") for month in (5, 7)]
    result = billed(call(), call("gpt-4o-2024-05-13"), *days)
    expected = {"o3": "0.012", "gpt-4o-2024-05-13": "0.005", "gpt-4o": "0.0025"}
    assert costs(result) == {name: Decimal(cost) for name, cost in expected.items()}
    assert (result.replayed, result.billed.cost_usd) == (False, Decimal("0.0195"))
    assert [each.record for each in result.billed.dearest] == [3, 2, 1, 4]


def test_a_request_without_usage_is_counted_and_labelled():
    bare = {"model": "gpt-4o", "prompt": "x" * 200, "completion": "y"}
    (model,) = billed(call(), bare, loader=lambda name, offline: piecework.load("bytes")).models
    assert (model.requests, model.input_tokens, model.output_tokens) == (2, 1200, 1)
    assert "no usage is logged (1 of 2 requests)" in model.reason


def test_what_cannot_be_counted_or_priced_makes_the_total_unknown():
    def failing(name, offline):
        raise DownloadError("cannot reach the host")

    result = billed(call(), {"model": "gpt-4o", "prompt": "x"}, call("acme-1"), loader=failing)
    bill = result.billed
    assert (bill.cost_usd, bill.known_cost_usd, bill.unpriced_requests) == (None, Decimal("0.0025"), 2)
    found = [(each.input_tokens, each.uncounted_requests, each.cost_usd) for each in result.models]
    assert found == [(1000, 1, Decimal("0.0025")), (1000, 0, None)]
    assert budget_report(result).figures[0].value == "at least $0.0025"


def test_calls_that_name_no_model():
    alone, among = (billed("Hello", *more, loader=piecework.load) for more in ([], [call()]))
    assert (costs(alone), alone.replayed, alone.billed) == ({"starter": None}, True, None)
    assert costs(among) == {"gpt-4o": Decimal("0.0025"), "(no model)": None}
    assert among.models[1].input_tokens == alone.models[0].input_tokens


def test_a_logged_name_opens_no_file(tmp_path):
    piecework.load("toy-bpe").save(path := tmp_path / "tokenizer.json")
    assert (
        billed({"model": str(path), "prompt": "the"}, loader=piecework.load).models[0].uncounted_requests == 1
    )


def test_a_table_is_also_for_snapshots_of_the_same_price_and_must_match_a_model():
    log = [call("gpt-4o-2024-08-06"), call("gpt-4o-2024-05-13")]
    config = {"gpt-4o": {"price_in": 1}, "gpt-4.1": {"price_in": 1}}
    result = billed(*log, config=config | {"gpt-4o-2024-05-13": {}})
    assert list(costs(result).values()) == [Decimal("0.005"), Decimal("0.001")]
    assert "gpt-4.1" in result.notes[0]
    with pytest.raises(InputError, match="give 'gpt-4o-2024-05-13' a table too"):
        billed(*log, config=config)
    for slip in ("gpt4o", "gpt-4"):
        with pytest.raises(InputError, match="matches no model of this run; did you mean 'gpt-4o'"):
            billed(call(), config={slip: {"price_in": 1, "tokenizer": "bytes"}})


def test_what_caching_saved_and_could_save():
    text = {"messages": [{"role": "user", "content": "x" * 8000}]}
    log = [call(sent=2000, **text), call(sent=2000, cached=1200, **text), call("gpt-4.1", 2000, **text)]
    found = {it.name: (it.cache_saved_usd, it.cache_could_save_usd) for it in billed(*log).models}
    assert found == {"gpt-4o": (Decimal("0.0015"), Decimal("0.001")), "gpt-4.1": (0, 0)}
    assert billed(call()).models[0].cache_could_save_usd is None


def test_groups():
    log = [call(tags={"a.b": {"team": team}}, timestamp="2026-03-02T23:00:00-05:00") for team in "xyx"]
    teams, days = billed(*log, call(sent=1), by=["tags.a.b.team", "day"]).billed.by
    assert [(each.value, each.requests) for each in teams.groups] == [("x", 2), ("y", 1), (None, 1)]
    assert (days.groups[0].value, days.groups[0].cost_usd) == ("2026-03-03", Decimal("0.0075"))
    with pytest.raises(InputError, match=r"nearest are 'tags\.a\.b\.team'"):
        billed(*log, by="team")


def test_many_values_are_folded_and_still_add_up(monkeypatch):
    monkeypatch.setattr(groups, "KEPT", 10)
    bill = billed(*(call(sent=10**5 if n == 7 else 5, user=f"u{n}") for n in range(99)), by="user").billed
    (users,) = bill.by
    assert (users.complete, users.groups[0].value, len(users.groups) <= 10) == (False, "u7", True)
    assert sum(each.cost_usd for each in (*users.groups, users.others)) == bill.cost_usd


def test_workers_do_not_change_the_bill(tmp_path, monkeypatch):
    monkeypatch.setattr(api, "PART_BYTES", 4000)
    log = [call(["gpt-4o", "o3"][n % 2], n + 1, n, user=f"u{n % 7}") for n in range(120)]
    (path := tmp_path / "log.jsonl").write_text("".join(json.dumps(each) + "\n" for each in log))
    alone, shared = (piecework.budget(path, by="user", workers=workers) for workers in (1, 2))
    assert alone == shared
    assert shared.billed.by == billed(*log, by="user").billed.by


def test_a_replay_stands_beside_the_bill():
    result = billed(call(prompt="x" * 10), models="bytes", loader=piecework.load)
    assert (result.models[0].input_tokens, result.billed.cost_usd) == (10, Decimal("0.0025"))


def test_an_advisor_is_billed_under_its_own_model():
    own = {"input_tokens": 1000, "output_tokens": 0}
    advice = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 2000, "output_tokens": 0}
    usage = own | {"iterations": [own | {"type": "message"}, advice]}
    result = billed({"model": "claude-haiku-4-5", "usage": usage})
    assert costs(result) == {"claude-opus-4-7": Decimal("0.01"), "claude-haiku-4-5": Decimal("0.001")}
    assert (result.requests, result.billed.dearest[0].cost_usd) == (1, Decimal("0.011"))
    assert "claude-opus-4-7" in str(budget_report(result))


def test_a_batch_in_two_texts_is_billed_once():
    sent = {"custom_id": "a", "body": {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}}
    received = {"custom_id": "a", "response": {"status_code": 200, "body": call(choices=[])}}
    result = piecework.budget(texts=map(json.dumps, [sent, received]), loader=no_loading)
    assert (result.requests, result.billed.cost_usd) == (1, Decimal("0.00125"))


def table_of_messages(counts, **thread):
    return [
        {"role": "user", "content": "Hi", **thread},
        {"role": "assistant", "content": "Yes?", "model": "gpt-4o", **counts(1_000, 10), **thread},
        {"role": "user", "content": "More", **thread},
        {"role": "AI", "content": "Here.", "model": "gpt-4o", **counts(2_000, 20), **thread},
    ]


def flat(sent, received):
    return {"prompt_tokens": sent, "completion_tokens": received}


@pytest.mark.parametrize("counts", [flat, lambda *both: {"usage": flat(*both)}])
@pytest.mark.parametrize(("thread", "history"), [({"conversation_id": 0}, ["Hi", "Yes?"]), ({}, [])])
def test_a_reply_with_its_counts_is_one_call_after_the_messages_before_it(counts, thread, history):
    rows = table_of_messages(counts, **thread)
    for log in (rows, rows[1::2]):
        result = billed(*log)
        assert (result.requests, costs(result)) == (2, {"gpt-4o": Decimal("0.0078")})
    _, second = [each for batch in read_values(rows) for each in batch.conversations]
    assert [message["content"] for message in second.messages] == [*history, "More", "Here."]
    assert (second.line, second.turns) == (4, [len(history) + 1])


def test_every_conversation_of_a_long_table_of_messages_is_billed():
    rows = [row for n in (1, 2) for row in table_of_messages(flat, chat_id=n) * 20]
    result = billed(*rows, call())
    assert (result.requests, result.billed.input_tokens) == (81, 121_000)


@pytest.mark.parametrize("key", ["system", "system_prompt", "systemPrompt"])
def test_a_system_prompt_beside_a_prompt_is_counted(key):
    (model,) = piecework.budget(records=[{key: "x" * 100, "prompt": "Hi"}], models="bytes").models
    assert (model.breakdown["system"], model.breakdown["last_user"]) == (100, 2)


def test_a_missing_group_says_what_would_do():
    with pytest.raises(InputError, match=r"nearest are 'user_email', 'usage'$"):
        billed(call(user_email="ana@example.org"), by="user")
    with pytest.raises(InputError, match="ISO 8601"):
        billed(call(date="01/03/2026"), by="day")
