import json
from pathlib import Path

LOG = str(Path(__file__).parents[2] / "examples" / "requests.jsonl")


def test_json_starts_with_the_promised_keys(run):
    result = run(
        "budget", "-m", "bytes", "--price-in", "0.50", "--context", "1000", "--json", stdin=b"x" * 1300
    )
    assert list(result.json["models"][0].items())[:6] == [
        ("name", "bytes"),
        ("input_tokens", 1300),
        ("output_tokens", None),
        ("cost_usd", 0.00065),
        ("accuracy", "exact"),
        ("overflowing", 1),
    ]


def test_a_model_without_a_tokenizer_gets_its_remedy_and_the_rest_are_reported(run):
    result = run(
        "budget",
        LOG,
        "-m",
        "deepseek-chat",
        "-m",
        "claude-sonnet-4-5=starter",
        "--tokens-per-second",
        "50",
    )
    assert result.status == 0
    assert "-m deepseek-chat=o200k_base" in result.out
    assert next(row for row in result.rows if row[:1] == ["claude-sonnet-4-5"])[1].startswith("$0.")
    assert all(title in result.out for title in ("Where the tokens go", "Generation time", "minified JSON"))


def test_csv(run):
    result = run("budget", "-m", "bytes", "--price-in", "0.5", "--csv", "--text", "x" * 1300)
    assert result.out.splitlines()[1].startswith('"bytes","exact",1300,"",0.00065,')


def test_users_text_stays_text(run):
    Path("log.jsonl").write_text(json.dumps({"prompt": "<script>\x1b[2J      alert(1)"}))
    result = run("budget", "log.jsonl", "-m", "bytes", "--html", "out.html", "--excerpts")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "alert(1)" in result.out
    assert "\x1b" not in result.out
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_bad_input(run):
    Path("log.jsonl").write_text('{"prompt": "a"}\n{"what": 1}\n')
    assert "line 2" in run("budget", "log.jsonl").error()
    assert run("budget", "log.jsonl", "--skip-bad", "--json").json["bad_records"] == 1
    assert "negative" in run("budget", LOG, "--price-in", "-1").error()
    assert "--tokens-per-second" in run("budget", LOG, "--tokens-per-second", "0").error()


def test_every_form_words_its_advice_with_flags(run):
    line = ["budget", "-m", "bytes", "--price-in", "1", "--text", "abc"]
    assert "; give --price-in and --price-out" in run(*line, "--json").json["models"][0]["notes"][0]
    shown = run(*line, "--html", "a.html").out
    for text in (shown, run(*line, "--csv").err, Path("a.html").read_text("utf-8")):
        assert "give --assume-output" in " ".join(text.split())
    assert "as in -m gpt-4oo=o200k_base" in run("budget", "-m", "gpt-4oo", "--text", "a").error()


def test_t_names_a_model_as_it_names_a_tokenizer_elsewhere(run):
    result = run("budget", "-t", "bytes", "-m", "byt5", "--json", "--text", "abc")
    assert [model["name"] for model in result.json["models"]] == ["bytes", "byt5"]


def test_a_log_of_only_bad_records_says_what_is_wrong_with_them(run):
    result = run("budget", "-m", "bytes", "--skip-bad", stdin=b'{"id": 1, "review": "Good food"}\n')
    assert result.status == 1
    assert "line 1: the record has no known shape" in result.err


def test_a_log_with_text_before_its_json_is_not_taken_for_a_document_in_silence(run):
    line = '2026-03-01 10:00:00,123 INFO {"model": "gpt-4o", "prompt": "Hi"}\n'
    assert "read as one document" in run("budget", "-m", "bytes", stdin=line.encode() * 2).err
    assert not run("budget", "-m", "bytes", "--raw", stdin=line.encode() * 2).err
    assert not run("budget", "-m", "bytes", stdin=b"The model {x} has a usage: none.").err


def test_a_replay_says_when_the_log_lacks_the_text_that_was_billed(run):
    def report(sent, **more):
        record = {"model": "gpt-4o", "usage": {"prompt_tokens": sent, "completion_tokens": 1}, **more}
        result = run("budget", "-m", "claude-sonnet-4-5", stdin=json.dumps(record).encode())
        return " ".join(result.out.split())

    messages = [{"role": "user", "content": "Hi"}]
    assert "no request's text to count for claude-sonnet-4-5; to price the logged counts" in report(1_000)
    assert "that cost is too low" in report(1_000, messages=messages)
    assert "that cost is too low" not in report(8, messages=messages)
