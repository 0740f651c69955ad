"""The library's advice names flags. In the lab it must name the fields of the page instead."""

_OWN_PRICES = "type your own beside the model"
_AS_ONE_TEXT = "read it as “One text”"

PHRASES = {
    "Give --price-in and --price-out, or --config.": f"{_OWN_PRICES.capitalize()}.",
    "set --price-in and --price-out": _OWN_PRICES,
    "give --assume-output N": "fill in “Assumed output”",
    "Give --context N, or --config.": "Type one beside the model.",
    "(--json lists ": "(“piecework budget” lists ",
    "Give --price-in": "Fill in a price",
    "Give --context": "Fill in a window",
    "measure your own text before": "measure your own text with “piecework languages” before",
    " Your files are not changed.": "",
    "; raise the largest size": "",
    "give it a tokenizer, as in -m ": "choose a stand-in for it, as in ",
    ", or the key that --field names": "",
    "or pass --skip-bad": "or remove that record",
    "take the file whole with --raw": _AS_ONE_TEXT,
    "use --raw": _AS_ONE_TEXT,
    "pass pattern= (--pattern)": "fill in “Split pattern”",
    "pass lowercase=True or False (--lowercase, --no-lowercase)": "answer “Lower-cases”",
    ", or put its tokenizer_config.json beside it": ", then upload it again",
}
"""A phrase comes before any that is part of it. A test has the library say each, so that none drifts."""


def for_the_page(text: str) -> str:
    for phrase, ours in PHRASES.items():
        text = text.replace(phrase, ours)
    return text
