"""A remedy is data, which each kind of reader gets in their own words."""

import pickle

import click

from piecework.cli.output import as_flag, in_flags
from piecework.errors import Advice, InputError, Remedy, about, bad_value, worded

ERROR = InputError(
    "a.txt is odd", "fix it", Remedy("say which, as in", "split_on", "a b"), Remedy("pass", "raw", True)
)


def test_python_gets_keywords_and_a_command_gets_flags():
    assert str(ERROR) == "a.txt is odd; fix it, or say which, as in split_on='a b', or pass raw=True"
    assert worded(ERROR.message, as_flag) == (
        "a.txt is odd; fix it, or say which, as in --split-on 'a b', or pass --raw"
    )


def test_options_may_go_together_and_advice_may_gain_remedies():
    advice = Advice(Advice("no price", Remedy("give", "price_in price_out")), "go on")
    assert advice == "no price; give price_in= and price_out=, or go on"
    assert worded(advice, as_flag) == "no price; give --price-in and --price-out, or go on"


def test_a_reader_without_the_option_is_not_sent_to_it():
    assert worded(ERROR.message, lambda remedy: None) == "a.txt is odd; fix it"


def test_remedies_survive_another_process_and_a_prefix():
    copy = pickle.loads(pickle.dumps(InputError(about("part 2", ERROR.message))))
    assert worded(copy.message, as_flag) == f"part 2: {worded(ERROR.message, as_flag)}"


def test_a_command_words_only_the_flags_that_it_has():
    command = click.Command("x", params=[click.Option(["--vocab-size"])])
    advice = Advice("too few", Remedy("pass", "raw", True), Remedy("raise", "vocab_size"), "go on")
    with click.Context(command):
        assert in_flags(advice) == "too few; raise --vocab-size, or go on"
        assert in_flags(bad_value("vocab_size", 1, "is small").message) == "--vocab-size 1 is small"
        assert in_flags(bad_value("rows", "a", "is odd").message) == "rows='a' is odd"
