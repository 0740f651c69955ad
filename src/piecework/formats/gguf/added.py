"""The tokens that llama.cpp finds in text before its model runs: control, unknown and user-defined ones.

It does not take the file's word for all of them. Some spellings decide a token's type, and some models' names
make tokens strip whitespace.
"""

from piecework.formats.json_fields import Fields
from piecework.formats.scored_pieces import Pieces
from piecework.formats.sentencepiece_proto import CONTROL, UNKNOWN, USER_DEFINED
from piecework.spec import AddedToken

_ENDINGS = (
    "</s> <eos> <EOT> _<EOT> [EOT] [EOS] [e~[ <end_of_turn> <end_of_utterance> <turn|> <|end|> <|eot|> "
    "<|endoftext|> <|end_of_text|> <|eot_id|> <|eom_id|> <|im_end|> <|return|> <|call|> <|calls|> <|flush|> "
    "<|ifm|im_end|> <|tool_response> <｜end▁of▁sentence｜>"
)
# One spelling of each becomes a control token, unless the file gives an ID for that job.
_INFILL = {
    "fim_pre prefix": "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> "
    "<|prefix|> <|plamo:fim_prefix|>",
    "fim_suf suffix": "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> "
    "<|suffix|> <|plamo:fim_suffix|>",
    "fim_mid middle": "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> "
    "<|middle|> <|plamo:fim_middle|>",
    "fim_pad": "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    "fim_rep": "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    "fim_sep": "<|file_sep|> <|plamo:file_separator|>",
}
_HARMONY = {"<|channel|>", "<|message|>", "<|start|>", "<|constrain|>"}
_SIGNS_OF_MARKUP = {"<|tool_response>", '<rfl:parameter name="'}
"""In a vocabulary with one of these, `</s>` is HTML's closing tag."""


def read_added_tokens(pieces: Pieces, fields: Fields) -> tuple[AddedToken, ...]:
    vocab = pieces.vocab
    special = {pieces.texts[id] for id in pieces.of_type(CONTROL, UNKNOWN)} | set(_ENDINGS.split())
    for jobs, spellings in _INFILL.items():
        ids = (fields.get(f"tokenizer.ggml.{job}_token_id", int, -1) for job in jobs.split())
        if not any(0 <= id < len(vocab) for id in ids):
            special.update([text for text in spellings.split() if text in vocab][:1])
    ordinary = set(_HARMONY)
    if {"<|call|>", "<|calls|>"} & vocab.keys() and {"<|return|>", "<|flush|>"} & vocab.keys():
        ordinary.add("<|end|>")
    found = special | ordinary | {pieces.texts[id] for id in pieces.of_type(USER_DEFINED)}
    if _SIGNS_OF_MARKUP & vocab.keys():
        found.discard("</s>")

    model = fields.get("general.name", str, "").lower()
    mask = _stripping_mask(fields, model)
    is_phi3 = mask != "<mask>" and ("phi-3" in model or "phi3" in model)
    return tuple(
        AddedToken(
            text,
            vocab[text],
            special=text in special and text not in ordinary,
            lstrip=text == mask,
            rstrip=is_phi3 and text not in ("<unk>", "<s>", "<|endoftext|>"),
        )
        for text in sorted(found & vocab.keys(), key=vocab.__getitem__)
    )


def _stripping_mask(fields: Fields, model: str) -> str | None:
    if fields.get("tokenizer.ggml.pre", str, "").startswith("jina-v2-"):
        return "<mask>"
    if fields.get("general.architecture", str, "") in ("nomic-bert-moe", "jina-bert-v3"):
        return "<mask>"
    return "[MASK]" if "modern-bert" in model else None
