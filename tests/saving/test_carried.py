"""transformers makes the same of a saved folder as of its source."""

import json
import shutil
from pathlib import Path

import pytest
from support.data import vocab_file
from transformers import AutoTokenizer

import piecework

OPTIONS = (
    *("special_tokens_map", "model_max_length", "padding_side", "truncation_side", "model_input_names"),
    *("clean_up_tokenization_spaces", "split_special_tokens"),
)
TEXT = "The ferry leaves at zyxwv dawn, and the zyxwv keepers wait. " * 20


def facts(folder):
    theirs = AutoTokenizer.from_pretrained(folder)
    return {name: getattr(theirs, name) for name in OPTIONS} | {"special": set(theirs.all_special_tokens)}


def folder_of(file, model_type, **config):
    Path("source").mkdir()
    shutil.copy(vocab_file(file), "source")
    Path("source/config.json").write_text(json.dumps({"model_type": model_type}))
    Path("source/tokenizer_config.json").write_text(json.dumps(config))
    return piecework.load("./source")


STATED = {
    "tokenizer_class": "RobertaTokenizer",
    "padding_side": "left",
    "truncation_side": "left",
    "split_special_tokens": True,
    "boi_token": "<image>",
    "additional_special_tokens": ["<tool>", "<call>"],
}


@pytest.mark.parametrize(
    ("file", "model_type", "config"),
    [
        ("bert-base-uncased/tokenizer.json", "bert", {}),
        ("bert-base-uncased/vocab.txt", "bert", {}),
        ("bert-base-uncased/tokenizer.json", "distilbert", {"tokenizer_class": "DistilBertTokenizer"}),
        ("gpt2/tokenizer.json", "gpt2", {}),
        ("roberta-base/tokenizer.json", "roberta", {}),
        ("roberta-base/tokenizer.json", "roberta", STATED),
    ],
)
def test_the_settings_are_kept(file, model_type, config):
    source = folder_of(file, model_type, model_max_length=77, **config)
    source.save("saved")
    assert facts("saved") == facts("source")
    assert piecework.load("./saved").fingerprint == source.fingerprint


def test_gemma_keeps_its_mask_and_its_ids():
    folder = vocab_file("gemma3/tokenizer_config.json").parent
    vocab_file("gemma3/tokenizer.json")
    source = piecework.load(folder)
    source.save("saved")
    kept = facts("saved")
    assert kept == facts(folder)
    assert (kept["special_tokens_map"]["mask_token"], kept["padding_side"]) == ("<mask>", "left")
    assert piecework.load("./saved").fingerprint == source.fingerprint


@pytest.mark.parametrize(
    "change",
    [
        lambda source: piecework.extend(source, texts=[TEXT], add=1),
        lambda source: piecework.prune(source, texts=[TEXT]),
    ],
    ids=["extend", "prune"],
)
def test_they_outlast_a_change_of_vocabulary(change):
    change(folder_of("roberta-base/tokenizer.json", "roberta", model_max_length=77, **STATED)).tokenizer.save(
        "saved"
    )
    assert facts("saved") == facts("source")


def test_they_are_no_part_of_the_fingerprint():
    source = folder_of("roberta-base/tokenizer.json", "roberta", model_max_length=77, padding_side="left")
    assert source.fingerprint == piecework.load("./source/tokenizer.json").fingerprint


def test_a_single_file_says_what_it_cannot_hold():
    (note,) = folder_of("gpt2/tokenizer.json", "gpt2", model_max_length=77).save("saved.json").notes
    assert 'save as "transformers"' in note


@pytest.mark.parametrize(
    "named",
    [
        {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"},
        {"bos": "<s>", "eos": "</s>", "pad": "<pad>", "unk": "<unk>", "mask": "<mask>"},
    ],
)
@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_trained_tokens_get_the_jobs_of_their_names(named, algorithm):
    unknown = {"unknown": named["unk"]} if algorithm == "wordpiece" else {}
    trained = piecework.train(
        texts=[TEXT], algorithm=algorithm, vocab_size=270, special_tokens=[*named.values()], **unknown
    )
    trained.save("saved")
    assert facts("saved")["special_tokens_map"] == {f"{job}_token": text for job, text in named.items()}
