"""Add the tokens of a model's settings to a Spec, numbering them as transformers does.

A token that the Spec has keeps its ID. A new one gets the next, whatever ID is stated, except that a rank
file's added tokens may leave gaps, and that a token may take over a placeholder's ID.
"""

from dataclasses import replace

from piecework.formats.checks import check_id
from piecework.formats.json_fields import brief
from piecework.formats.kinds import NOT_SPECIAL, Kind
from piecework.formats.settings.files import NO_ID, FolderSettings, Listed
from piecework.spec import AddedToken, Roles, Spec


def with_tokens(spec: Spec, kind: Kind, settings: FolderSettings) -> Spec:
    named = {listed.token.text for listed in settings.named.values()}
    numbered = {listed.token.text for listed in settings.numbered}
    if settings.class_rules and kind != "SentencePiece":  # the reader went by the usual spellings
        kept = named | numbered | {listed.token.text for listed in settings.extra}
        spec = replace(spec, added=tuple(token for token in spec.added if token.text in kept))
    tokens = _Tokens(spec, kind)
    for listed in settings.numbered:
        known = tokens.added.get(listed.token.text)
        if kind == "tokenizer.json" and known and (settings.is_old or known == listed.token):
            continue
        tokens.add(listed)
    # A tokenizer.json has flags of its own. transformers resets those of SentencePiece's control pieces by
    # listing them as the extra tokens, unless the settings list some.
    takes_flags = kind != "tokenizer.json" and (kind != "SentencePiece" or bool(settings.extra))
    # Of several mentions, the first gives a token its ID and the last its flags.
    for listed in {each.token.text: each for each in (*settings.named.values(), *settings.extra)}.values():
        text = listed.token.text
        if text not in tokens.added or (
            takes_flags and text not in numbered and _has_flags(listed.token, spec)
        ):
            tokens.add(listed)
    for text in named & tokens.added.keys():
        if text not in settings.config.get(NOT_SPECIAL, list, []):
            tokens.added[text] = replace(tokens.added[text], special=True)

    if settings.class_rules and settings.tokenizer_class == "Qwen2":  # it adds them again, without flags
        for text in (named | {listed.token.text for listed in settings.extra}) & tokens.added.keys():
            tokens.added[text] = AddedToken(text, tokens.added[text].id)

    def role(key: str, default: int | None) -> int | None:
        token = tokens.added.get(settings.named[key].token.text) if key in settings.named else None
        return token.id if token else default

    old = spec.roles
    roles = Roles(role("bos_token", old.bos), role("eos_token", old.eos), role("pad_token", old.pad))
    return replace(spec, added=tuple(tokens.added.values()), roles=roles)


def _has_flags(token: AddedToken, spec: Spec) -> bool:
    return token.lstrip or token.rstrip or token.single_word or (token.normalized and bool(spec.normalizers))


class _Tokens:
    def __init__(self, spec: Spec, kind: Kind) -> None:
        self.added = {token.text: token for token in spec.added}
        self._vocab, self._kind = spec.model.vocab, kind
        self._taken = {token.id for token in spec.added}.union(
            self._vocab.values() if kind == "tiktoken ranks" else ()
        )
        self._next_id = spec.id_limit()
        # A tokenizer.json names its tokens itself. Other files have spare ones, which fine-tuning renames.
        spare = () if kind == "tokenizer.json" else spec.added
        self._placeholders = {token.id: token.text for token in spare if token.special}
        # Normalizing a token would give it the model's dummy space.
        self._as_written = kind == "SentencePiece"

    def add(self, listed: Listed) -> None:
        token = listed.token
        if not token.text:
            return
        known = self.added.get(token.text)
        self.added[token.text] = replace(
            token,
            id=self._id(listed, known),
            special=token.special or bool(known and known.special and self._kind == "tokenizer.json"),
            normalized=token.normalized and not self._as_written,
        )

    def _id(self, listed: Listed, known: AddedToken | None) -> int:
        text, stated = listed.token.text, listed.token.id
        id = known.id if known else self._vocab.get(text)
        if id is None and stated in self._placeholders:
            self.added.pop(self._placeholders.pop(stated), None)
            return stated
        if id is None:
            keeps_gaps = self._kind == "tiktoken ranks" and stated != NO_ID and stated not in self._taken
            id = stated if keeps_gaps else check_id(self._next_id, text, listed.source.file)
            self._taken.add(id)
            self._next_id = max(self._next_id, id + 1)
        elif self._kind == "SentencePiece" and stated not in (NO_ID, id):
            raise listed.source.unsupported(
                f"a model that renumbers its SentencePiece file, as {brief(text)} from {id} to {stated}"
            )
        self._placeholders.pop(id, None)
        return id
