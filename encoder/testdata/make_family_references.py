"""Makes a tiny random-weight model of each of BERT's relatives, and the values that the Go tests expect of them.

Run it as make_encoder_references.py is run, with no argument. Given a folder and the names of real models, it writes
their values there instead, for `MECHTRACE_TEST_REFERENCES=FOLDER go test ./encoder -run Relatives`. All text is made up.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from make_encoder_references import AWKWARD, HERE, example_turns, references, scramble, write
from make_multilingual_references import LANGUAGES
from sentence_transformers import SentenceTransformer

# A typed <pad> is left out: transformers gives it no position, and mechtrace gives it its own.
TEXTS = [text.replace("<pad>", "") for text in AWKWARD + LANGUAGES] + [
    "I'm sure it's 'cause they'd've SAID WE'LL   go\t\tup \n 12.5cm's, aaaaaaa !!'s  ",
]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
LIMIT = 140  # past the farthest distance that MPNet tells apart


def byte_pairs(turns: list[str]) -> Any:
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(
        turns + 3 * TEXTS, vocab_size=500, special_tokens=SPECIAL, show_progress=False
    )
    model = json.loads(trained.to_str())["model"]
    mask = tokenizers.AddedToken("<mask>", lstrip=True, special=True)
    merges = [tuple(pair) for pair in model["merges"]]
    return transformers.RobertaTokenizer(vocab=model["vocab"], merges=merges, mask_token=mask)


def numbered(pieces: list[str]) -> dict[str, int]:
    return {piece: i for i, piece in enumerate(pieces)}


def tiny(name: str, model: Any, tokenizer: Any, texts: list[str]) -> None:
    folder = HERE / f"tiny-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    scramble(model)
    model.save_pretrained(folder)
    tokenizer.model_max_length = LIMIT
    tokenizer.save_pretrained(folder)
    write(folder / "tokenizer.json", json.loads((folder / "tokenizer.json").read_text(encoding="utf-8")))
    write(HERE / f"tiny-{name}.json", references(SentenceTransformer(str(folder), device="cpu"), texts))


def make_tiny_models(turns: list[str], texts: list[str]) -> None:
    """Those with a task's head keep the encoder under a prefix, as the published checkpoints do."""
    shifted = {"max_position_embeddings": LIMIT + 2, "layer_norm_eps": 1e-5, **SIZES}
    pieces = (HERE / "tiny-bert/vocab.txt").read_text(encoding="utf-8").splitlines()

    tokenizer = byte_pairs(turns)
    config: Any = transformers.RobertaConfig(vocab_size=len(tokenizer), type_vocab_size=1, **shifted)
    tiny("roberta", transformers.RobertaForMaskedLM(config), tokenizer, texts)

    tokenizer = transformers.AutoTokenizer.from_pretrained(HERE / "tiny-unigram")
    config = transformers.XLMRobertaConfig(vocab_size=len(tokenizer), type_vocab_size=1, **shifted)
    tiny("xlm-roberta", transformers.XLMRobertaForMaskedLM(config), tokenizer, texts)

    tokenizer = transformers.MPNetTokenizer(vocab=numbered(SPECIAL + pieces))
    config = transformers.MPNetConfig(vocab_size=len(tokenizer), **shifted)
    tiny("mpnet", transformers.MPNetModel(config), tokenizer, texts)

    tokenizer = transformers.DistilBertTokenizer(vocab=numbered(pieces))
    sizes = {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 24, "max_position_embeddings": LIMIT}
    config = transformers.DistilBertConfig(vocab_size=len(tokenizer), **sizes)
    tiny("distilbert", transformers.DistilBertForMaskedLM(config), tokenizer, texts)


def main(arguments: list[str]) -> None:
    torch.manual_seed(0)
    turns = example_turns()
    if not arguments:
        make_tiny_models(turns, TEXTS + turns[:4])
    for name in arguments[1:]:
        expected = references(SentenceTransformer(name, device="cpu"), [*TEXTS, "go " * 600, *turns[:16]])
        write(Path(arguments[0], Path(name).name + ".json"), expected | {"model": name})


if __name__ == "__main__":
    main(sys.argv[1:])
