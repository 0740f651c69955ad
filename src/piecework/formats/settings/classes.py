"""The tokenizer classes of transformers that Piecework knows, and the special tokens that each assumes.

Names are without "Tokenizer". Any other class may renumber tokens, or prepare text in code of its own.
"""

from typing import NamedTuple

from piecework.formats.kinds import Kind


class TokenizerClass(NamedTuple):
    reads: Kind
    """Where there is no tokenizer.json."""
    tokens: dict[str, object]
    """The settings that it has by default, such as "eos_token"."""
    aliases: str = ""
    model_types: str = ""
    """Those of config.json that stand for it where no class is named."""


def _jobs(**tokens: object) -> dict[str, object]:
    return {f"{job}_token": token for job, token in tokens.items()}


_END = "<|endoftext|>"
_GPT2 = _jobs(bos=_END, eos=_END, unk=_END)
_QWEN = _jobs(eos=_END, unk=_END, pad=_END)
_ROBERTA = _jobs(bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>")
_BERT = _jobs(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_LLAMA = _jobs(bos="<s>", eos="</s>", unk="<unk>")

CLASSES = {
    "GPT2": TokenizerClass(
        "vocab.json",
        _GPT2,
        "CodeGen",
        "gpt2 gpt_neo gptj codegen opt phi starcoder2 dbrx jais2 emu3 blip-2 instructblip instructblipvideo",
    ),
    "GPTNeoX": TokenizerClass(
        "vocab.json",
        _GPT2 | _jobs(pad="<|padding|>"),
        model_types="gpt_neox mamba mamba2 falcon_mamba mpt olmo olmoe rwkv xlstm",
    ),
    "Roberta": TokenizerClass(
        "vocab.json",
        _ROBERTA,
        "Bart Longformer LED Mvp",
        "roberta roberta-prelayernorm bart longformer led mvp bridgetower clap data2vec-text ibert lilt mra",
    ),
    "Blenderbot": TokenizerClass("vocab.json", _ROBERTA, model_types="blenderbot"),
    "Deberta": TokenizerClass("vocab.json", _BERT | _jobs(bos="[CLS]", eos="[SEP]"), model_types="deberta"),
    "Whisper": TokenizerClass("vocab.json", _GPT2, model_types="whisper"),
    "CLIP": TokenizerClass(
        "vocab.json",
        _QWEN | _jobs(bos="<|startoftext|>"),
        model_types="clip clipseg aimv2 groupvit oneformer owlv2 owlvit sam3 sam3_video xclip",
    ),
    "Qwen2": TokenizerClass(
        "vocab.json",
        _QWEN,
        model_types="qwen2 qwen2_moe qwen2_vl qwen2_audio qwen2_5_vl qwen2_5_omni qwen3 qwen3_moe qwen3_next "
        "qwen3_vl qwen3_vl_moe qwen3_omni_moe qwen3_asr internvl",
    ),
    "Qwen3_5": TokenizerClass(
        "vocab.json", _QWEN, model_types="qwen3_5 qwen3_5_text qwen3_5_moe qwen3_5_moe_text"
    ),
    "Bert": TokenizerClass(
        "vocab.txt",
        _BERT,
        "ConvBert DistilBert Electra LayoutLM MobileBert SqueezeBert",
        "bert convbert distilbert electra layoutlm mobilebert squeezebert megatron-bert nomic_bert ernie "
        "align blip bros chinese_clip flava git vilt visual_bert",
    ),
    "MPNet": TokenizerClass("vocab.txt", _ROBERTA | _jobs(unk="[UNK]"), model_types="mpnet"),
    "Llama": TokenizerClass("SentencePiece", _LLAMA, model_types="idefics idefics2"),
    "Gemma": TokenizerClass(
        "SentencePiece",
        _jobs(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>"),
        model_types="gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma t5gemma",
    ),
    "T5": TokenizerClass(
        "SentencePiece", _jobs(eos="</s>", unk="<unk>", pad="<pad>"), "MT5", "t5 mt5 switch_transformers"
    ),
}

BY_ALIAS = {alias: name for name, known in CLASSES.items() for alias in known.aliases.split()}
BY_MODEL_TYPE = {type: name for name, known in CLASSES.items() for type in known.model_types.split()}
GENERIC = ("PreTrained", "TokenizersBackend")
"""These are no model's own."""
AS_WRITTEN_TYPES = ("llama", "mistral", "mixtral", "phi3")
"""These models have no class, and run their SentencePiece file as it is."""
OVERRULING_TYPES = ("qwen2", "qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text")
"""Published folders of these name the wrong class, so transformers goes by the type."""
STRIPPING_MASK = ("Blenderbot", "MPNet")
"""With these, a mask token that is given as a string takes the spaces before it."""
_PADDING_LEFT = ("Llama", "CodeLlama", "Cohere", "CpmAnt", "Ergo", "Gemma", "Siglip2", "XLNet")
_TAKING_TYPE_IDS = ("Bert", "Deberta", "DebertaV2", "FNet")


def with_tokens(special: list[str], reads: Kind) -> str:
    """The first class for that kind of file that assumes just these special tokens, if any."""
    alike = (name for name, known in CLASSES.items() if set(known.tokens.values()) == set(special))
    return next((name for name in alike if CLASSES[name].reads == reads), "")


def defaults(name: str, label: str) -> dict[str, object]:
    """The settings that a class has unless they are stated. `label` is how the files call it."""
    config = dict(CLASSES[name].tokens) if name in CLASSES else {}
    if name in _PADDING_LEFT:
        config["padding_side"] = "left"
    if name in _TAKING_TYPE_IDS:
        typed = "DistilBert" not in label
        config["model_input_names"] = ["input_ids", *["token_type_ids"] * typed, "attention_mask"]
    return config
