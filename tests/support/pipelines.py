"""Randomly assembled small tokenizer.json documents, from every component, and texts that exercise them.

Each function takes a `random.Random`, so a seed names a case. A vocabulary is drawn from the words that
tokenizers itself makes with the chosen steps, so that it fits them.
"""

from piecework.spec import patterns
from piecework.spec.alphabet import ALPHABET
from piecework.spec.models import byte_token
from support import small
from support.charsmaps import charsmap

ITEMS = [
    *"abAB_1²   \n\t.,'<|=$#▁éİΣ漢か😀\u0301\u0338\u0323\u2003\u200d\x01\ufffdﬁ각Ａ",
    *("e\u0301", "\u1100\u1161", "'s", "ab", "\r\n", "कि"),
]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
MODELS = ["bytes", "BPE", "Unigram", "WordPiece", "WordLevel"]
UNKNOWN = "<unk>"

_PATTERNS = [{"Regex": r"\s+"}, {"Regex": r"\w+|\."}, *({"String": text} for text in (".", "ab", " "))]
_KNOWN = [{"Regex": pattern.source} for pattern in (patterns.LLAMA3, patterns.QWEN, patterns.O200K)]
_RULES = {"\x01": "", "\t": " ", "\n": " ", "\r": " ", "ﬁ": "fi", "Ａ": "A", "Ａ\u0301": "Á", "²": "2"}
_RULES |= {"e\u0301": "é", "\u1100\u1161": "가", "▁": " ", "$": " s ", "ab": "c", "\u0323": ""}


def random_document(rng, model=None):
    """`model` is one of `MODELS`, of which "bytes" is byte-level BPE."""
    model = model or rng.choice(MODELS)
    splitters = _some(rng, _splitter, [0, 1, 1, 1, 2, 3]) + [_byte_level(rng)] * (model == "bytes")
    document = {
        "version": "1.0",
        "normalizer": _sequence("normalizers", _some(rng, _normalizer, [0, 1, 1, 2, 3])),
        "pre_tokenizer": _sequence("pretokenizers", splitters),
    }
    document["model"] = _model(rng, model, _words(rng, document))
    document["added_tokens"] = _added_tokens(rng, document)
    document["post_processor"] = _post_processor(rng, len(document["model"]["vocab"]))
    usual = model == "bytes" and not _flag(rng)
    document["decoder"] = small.BYTE_LEVEL if usual else _decoder_chain(rng)
    return document


def random_texts(rng, document, count):
    items = ITEMS + [token["content"] for token in document["added_tokens"]] * 3
    return [small.random_text(rng, items, rng.choice([4, 12, 40])) for _ in range(count)]


def steps_of(document, part):
    """The steps under "normalizer", "pre_tokenizer", "post_processor" or "decoder"."""
    found = document[part]
    if found and found["type"] == "Sequence":
        return next(value for value in found.values() if isinstance(value, list))
    return [found] if found else []


def _flag(rng):
    return rng.random() < 0.3


def _flags(rng, *names):
    return {name: rng.random() < 0.5 for name in names}


def _some(rng, make, counts):
    return [make(rng) for _ in range(rng.choice(counts))]


def _sequence(key, steps):
    return {"type": "Sequence", key: steps} if len(steps) > 1 else steps[0] if steps else None


def _step(rng, options):
    kind = rng.choice(list(options))
    return {"type": kind, **options[kind]}


def _replacement(rng):
    return {"pattern": rng.choice(_PATTERNS), "content": rng.choice(["", " ", "▁", "▁", "ba"])}


def _normalizer(rng):
    plain = ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]
    bert = _flags(rng, "clean_text", "handle_chinese_chars", "lowercase")
    rules = dict(rng.sample(list(_RULES.items()), 10))
    options = {
        "BertNormalizer": bert | {"strip_accents": rng.choice([None, True, False])},
        "Strip": _flags(rng, "strip_left", "strip_right"),
        "Prepend": {"prepend": rng.choice(["▁", " ", "ab"])},
        "Replace": _replacement(rng),
        "Precompiled": {"precompiled_charsmap": charsmap(rules)},
    }
    return _step(rng, options if rng.random() < 0.4 else options | {kind: {} for kind in plain})


def _byte_level(rng):
    return small.BYTE_LEVEL | {"add_prefix_space": _flag(rng), "use_regex": not _flag(rng)}


def _metaspace(rng):
    scheme = rng.choice(["always", "first", "never"])
    return {"replacement": rng.choice("▁▁▁_"), "prepend_scheme": scheme, "split": not _flag(rng)}


def _splitter(rng):
    if rng.random() < 0.25:
        return {"type": "Metaspace", **_metaspace(rng)}
    if rng.random() < 0.1:
        return {"type": "Split", "pattern": rng.choice(_KNOWN), "behavior": "Isolated", "invert": False}
    pattern = rng.choice([*_PATTERNS, {"Regex": "a*"}, {"Regex": r"\d{1,2}(?=\d\d)|\s+(?!\S)| ?\p{L}+"}])
    options = {
        "Split": {"pattern": pattern, "behavior": rng.choice(BEHAVIORS), "invert": _flag(rng)},
        "Digits": _flags(rng, "individual_digits"),
        "Punctuation": {"behavior": rng.choice(BEHAVIORS)},
        "CharDelimiterSplit": {"delimiter": rng.choice(" a漢")},
        "FixedLength": {"length": rng.choice([1, 2, 5])},
        "ByteLevel": _byte_level(rng),
    }
    plain = ["BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts"]
    return _step(rng, options | {kind: {} for kind in plain})


def _decoder(rng):
    options = {
        "ByteLevel": small.BYTE_LEVEL,
        "ByteFallback": {},
        "Fuse": {},
        "Replace": _replacement(rng),
        # tokenizers panics when it strips the end of a token that has nothing else.
        "Strip": {"content": rng.choice(" ▁a"), "start": rng.randrange(3), "stop": 0},
        "Metaspace": _metaspace(rng),
        "WordPiece": {"prefix": rng.choice(["##", "##", "a", ""]), **_flags(rng, "cleanup")},
        "BPEDecoder": {"suffix": rng.choice(["</w>", "b"])},
        "CTC": {
            "pad_token": rng.choice([UNKNOWN, "a"]),
            "word_delimiter_token": "|",
            **_flags(rng, "cleanup"),
        },
    }
    return _step(rng, options)


def _decoder_chain(rng):
    if rng.random() < 0.15:
        spaces = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
        strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
        return _sequence("decoders", [spaces, {"type": "ByteFallback"}, {"type": "Fuse"}, strip])
    return _sequence("decoders", _some(rng, _decoder, [0, 1, 1, 1, 2, 3]))


def _normalized(reference, text):
    return reference.normalizer.normalize_str(text) if reference.normalizer else text


def _without_model(document):
    return small.reference_of(document | {"model": {"type": "BPE", "vocab": {}, "merges": []}})


def _words(rng, document):
    reference = _without_model(document)
    words = ["ab"]
    for _ in range(12):
        text = _normalized(reference, "".join(rng.choices(ITEMS, k=10)))
        splitter = reference.pre_tokenizer
        words += [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text]
    return list(filter(None, words))


def _numbered(tokens):
    return {token: id for id, token in enumerate(dict.fromkeys(tokens))}


def _model(rng, kind, words):
    chars = sorted(set("".join(words)))
    starts = [(word, rng.randrange(len(word))) for word in rng.choices(words, k=60)]
    parts = [word[at : at + rng.randint(2, 4)] for word, at in starts]
    fallback = kind in ("BPE", "Unigram") and _flag(rng)
    lacking = rng.choice([(), (), (0x80, 0xA9, 0xCC)])
    tokens = [UNKNOWN, *(byte_token(byte) for byte in range(256) if fallback and byte not in lacking)]
    match kind:
        case "WordLevel":
            return {"type": kind, "vocab": _numbered(tokens + words + chars), "unk_token": UNKNOWN}
        case "WordPiece":
            prefix = rng.choice(["##", "##", "", "a"])
            tokens += [mark + part for part in chars + parts for mark in ("", prefix) if rng.random() < 0.9]
            options = {"continuing_subword_prefix": prefix, "max_input_chars_per_word": rng.choice([5, 100])}
            return {"type": kind, "vocab": _numbered(tokens), "unk_token": UNKNOWN, **options}
        case "Unigram":
            tokens += [char for char in chars if rng.random() < 0.9] + parts
            ties = _flag(rng)
            vocab = [
                [token, -rng.randint(1, 4) if ties else -10 * rng.random()] for token in _numbered(tokens)
            ]
            return {"type": kind, "vocab": vocab, "unk_id": 0, "byte_fallback": fallback}
        case "BPE":
            return _bpe(rng, tokens, words, rng.choice(["", "", "##"]), rng.choice(["", "", "</w>"])) | {
                "unk_token": None if _flag(rng) else UNKNOWN,
                "byte_fallback": fallback,
                **_flags(rng, "fuse_unk", "ignore_merges"),
            }
    return _bpe(rng, list(ALPHABET), words, "", "") | {"ignore_merges": _flag(rng)}


def _bpe(rng, tokens, words, prefix, suffix):
    merges = []
    for word in words:
        parts = [word[0], *(prefix + char for char in word[1:])]
        parts[-1] += suffix
        tokens = tokens + parts
        for _ in range(rng.randrange(len(parts))):
            at = rng.randrange(len(parts) - 1)
            merges.append(parts[at : at + 2])
            parts[at : at + 2] = [parts[at] + parts[at + 1][len(prefix) :]]
            tokens.append(parts[at])
    marks = {"continuing_subword_prefix": prefix or None, "end_of_word_suffix": suffix or None}
    return {"type": "BPE", "vocab": _numbered(tokens), "merges": merges, **marks}


def _added_tokens(rng, document):
    vocab, reference = dict(document["model"]["vocab"]), _without_model(document)
    has_unknown = document["model"].get("unk_token") or "unk_id" in document["model"]
    added = [small.added_token(UNKNOWN, special=True)] if has_unknown and _flag(rng) else []
    needles = {""}
    for content in sorted(
        {"".join(rng.choices(ITEMS, k=rng.randint(1, 3))) for _ in range(rng.randint(0, 4))}
    ):
        flags = {name: _flag(rng) for name in ("single_word", "lstrip", "rstrip", "normalized", "special")}
        flags["special"] &= content not in vocab  # there, we differ on purpose
        needle = _normalized(reference, content)
        flags["normalized"] &= needle not in needles  # of two alike, tokenizers picks by hash order
        needles.add(needle)
        needle = needle if flags["normalized"] else content
        flags["lstrip"] &= needle == needle.strip()  # tokenizers panics when stripped spans cross
        added.append(small.added_token(content, rng.randrange(1000), **flags))
    return added


def _template(rng, texts):
    items = [("Sequence", text) for text in texts]
    items += [("SpecialToken", name) for name in rng.choices("xy", k=rng.randrange(4))]
    rng.shuffle(items)
    return [{kind: {"id": name, "type_id": rng.randrange(3)}} for kind, name in items]


def _post_processor(rng, size):
    markers = {name: [name, rng.randrange(size)] for name in ("cls", "sep")}
    ids = {"x": [rng.randrange(size)], "y": [rng.randrange(size), rng.randrange(size)]}
    named = {name: {"id": name, "ids": each, "tokens": [name] * len(each)} for name, each in ids.items()}
    templates = {"single": _template(rng, "A"), "pair": _template(rng, "AB"), "special_tokens": named}
    options = {
        "BertProcessing": markers,
        "RobertaProcessing": markers | _flags(rng, "trim_offsets", "add_prefix_space"),
        "ByteLevel": small.BYTE_LEVEL | _flags(rng, "trim_offsets", "add_prefix_space"),
    }
    steps = [{"type": "TemplateProcessing", **templates}] * (rng.random() < 0.5)
    return _sequence("processors", steps + [_step(rng, options) for _ in range(rng.choice([0, 0, 1, 1, 2]))])
