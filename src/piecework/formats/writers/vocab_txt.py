"""BERT's vocab.txt, from WordPiece: one token a line, in order of ID.

The file holds nothing else. Its readers assume BERT's pipeline, so any other step is a gap.
"""

from collections.abc import Iterator

from piecework import unicode
from piecework.errors import Advice, Remedy, UnsupportedError
from piecework.formats.vocab_txt import bert_normalizers
from piecework.formats.writers.draft import Draft, Gap, some, without_holes, wrong_family
from piecework.spec import Spec
from piecework.spec.models import WordPiece
from piecework.spec.steps import MapChars, Normalizer, Punctuation, Splitter, SplitWhitespace
from piecework.stages import describe

_BERT = WordPiece({})
_MARKERS = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}


def write_vocab_txt(spec: Spec) -> Draft:
    model = spec.model
    if not isinstance(model, WordPiece):
        raise wrong_family(spec, "a vocab.txt holds only WordPiece")
    lines = without_holes(spec.tokens_by_id())
    _check(model, lines)
    lowercase = MapChars("lowercase") in spec.normalizers
    gaps = [
        *_step_gaps(spec.normalizers, bert_normalizers(lowercase, None, True)),
        *_step_gaps(spec.splitters, (SplitWhitespace(), Punctuation())),
    ]
    if model.longest_word != _BERT.longest_word:
        cause = f"a vocab.txt allows words of {_BERT.longest_word} characters, not {model.longest_word}"
        length = min(model.longest_word, _BERT.longest_word) + 1
        gaps.append(Gap(cause, [token * length for token in lines if len(token) == 1][:100]))
    notes: list[str] = [
        Advice("a vocab.txt records no casing", Remedy("load it with", "lowercase", lowercase))
    ]
    if others := [token.text for token in spec.added if token.special and token.text not in _MARKERS]:
        notes.append(f"a vocab.txt does not mark special tokens; name {some(others)} when you load it")
    data = "".join(line + "\n" for line in lines).encode()
    return Draft([data], gaps, notes, lowercase=lowercase, special_apart=True)


def _check(model: WordPiece, lines: list[str]) -> None:
    whitespace = unicode.whitespace()
    if broken := [line for line in lines if "\n" in line or line != line.rstrip(whitespace)]:
        found = (
            f"has tokens with a line break or trailing whitespace ({some(broken)}), which a line cannot hold"
        )
    elif model.prefix != _BERT.prefix:
        found = f"continues words with {model.prefix!r}, but a vocab.txt needs {_BERT.prefix!r}"
    elif model.unknown is None or lines[model.unknown] != "[UNK]":
        held = "no unknown token" if model.unknown is None else f"the unknown token {lines[model.unknown]!r}"
        found = f"has {held}, but a vocab.txt needs '[UNK]'"
    else:
        return
    raise UnsupportedError(f'this tokenizer {found}; use the format "json"')


def _step_gaps(
    ours: tuple[Normalizer | Splitter, ...], berts: tuple[Normalizer | Splitter, ...]
) -> Iterator[Gap]:
    if ours != berts:
        was, becomes = (", ".join(map(describe.step, steps)) or "nothing" for steps in (ours, berts))
        yield Gap(f"a vocab.txt runs BERT's steps ({becomes}) in place of these ({was})")
