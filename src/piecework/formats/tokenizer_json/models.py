"""The "model" object."""

from collections.abc import Iterator

from piecework.formats.checks import check_merges, check_vocab
from piecework.formats.json_fields import Fields, brief
from piecework.spec.models import MergeBpe, Model


def read_model(fields: Fields) -> Model:
    kind = fields.get("type", str, _type_by_content(fields))
    if kind != "BPE":
        raise fields.unsupported(f"the model {brief(kind)}")
    return _read_bpe(fields)


def _type_by_content(fields: Fields) -> str:
    """Older files do not state the type."""
    if "merges" in fields.raw:
        return "BPE"
    if isinstance(fields.raw.get("vocab"), list):
        return "Unigram"
    return "WordPiece" if "max_input_chars_per_word" in fields.raw else "WordLevel"


def _read_bpe(fields: Fields) -> MergeBpe:
    for option in ("byte_fallback", "continuing_subword_prefix", "end_of_word_suffix"):
        if fields.raw.get(option):
            raise fields.unsupported(f"BPE with {option}")
    vocab = check_vocab(fields.get("vocab", dict), fields.place)
    unknown = vocab.get(fields.get("unk_token", str, ""))
    return MergeBpe(
        vocab,
        check_merges(_pairs(fields), vocab, fields.place),
        whole_words=fields.get("ignore_merges", bool, False),
        unknown=unknown,
        fuse_unknown=unknown is not None and fields.get("fuse_unk", bool, False),
    )


def _pairs(fields: Fields) -> Iterator[tuple[str, str]]:
    for number, merge in enumerate(fields.get("merges", list), 1):
        if isinstance(merge, str) and merge.startswith("#version"):
            continue
        match merge.split(" ") if isinstance(merge, str) else merge:
            case [str(left), str(right)]:
                yield left, right
            case _:
                raise fields.error(f"has {brief(merge)} as merge {number}, which must be two tokens")
