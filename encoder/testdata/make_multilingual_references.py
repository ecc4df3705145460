"""Makes tiny-unigram, a random-weight BERT with a Unigram tokenizer, and the values that the Go tests expect of it,
of the multilingual MiniLM and of E5. Run it as make_encoder_references.py is run, with no argument. All text is made up.
"""

import base64
import hashlib
import io
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from make_encoder_references import AWKWARD, HERE, example_turns, references, rounded, scramble, write
from sentence_transformers import SentenceTransformer
from sentencepiece import sentencepiece_model_pb2

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LANGUAGES = [
    "El agua se evapora porque las moléculas más rápidas escapan.",
    "L’eau s’évapore parce que les molécules s’échappent, n’est-ce pas ?",
    "Вода испаряется, потому что быстрые молекулы улетают.",
    "水蒸发是因为分子跑得快，对吗？ｗａｔｅｒ ①",
    "पानी इसलिए उड़ता है क्योंकि अणु तेज़ चलते हैं।",
    "a <mask> b<s>c</s> <unk><pad> <mask ▁▁x▁ y\r\nz e\u0301\u0323 \u00aa\u0301 \u1112\u1161\u11ab",
]
# From, to: one character to several, several to one, to a space and to nothing.
RULES = {"FB01": "66 69", "65 301": "E9", "BD": "31 2044 32", "AA": "61", "200B": "20", "AD": "", "D": "20"}


def tiny_tokenizer(turns: list[str]) -> dict[str, Any]:
    trained, model = io.BytesIO(), sentencepiece_model_pb2.ModelProto()
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.tsv")
        rules.write_text("".join(f"{old}\t{new}\n" for old, new in RULES.items()))
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(turns + 20 * LANGUAGES[:3]),
            model_writer=trained,
            vocab_size=400,
            normalization_rule_tsv=str(rules),
            minloglevel=2,
        )
    model.ParseFromString(trained.getvalue())
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    flags = {"special": True, "single_word": False, "rstrip": False, "normalized": False}
    first, last = ({"SpecialToken": {"id": token, "type_id": 0}} for token in ("<s>", "</s>"))
    single = [first, {"Sequence": {"id": "A", "type_id": 0}}, last]
    marks = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": i, "content": token, "lstrip": token == "<mask>", **flags}
            for i, token in enumerate(special)
        ],
        "normalizer": {
            "type": "Precompiled",
            "precompiled_charsmap": base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode(),
        },
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, marks]},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": single,
            "pair": [*single, {"Sequence": {"id": "B", "type_id": 0}}, last],
            "special_tokens": {
                t: {"id": t, "ids": [special.index(t)], "tokens": [t]} for t in ("<s>", "</s>")
            },
        },
        "model": {
            "type": "Unigram",
            "unk_id": 3,
            "vocab": [[t, 0.0] for t in special] + [[p.piece, round(p.score, 4)] for p in model.pieces[3:]],
        },
    }


def tiny_unigram(turns: list[str], texts: list[str]) -> None:
    folder = HERE / "tiny-unigram"
    shutil.rmtree(folder, ignore_errors=True)
    tokenizer = tiny_tokenizer(turns)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
    words = len(tokenizer["model"]["vocab"])
    model = transformers.BertModel(
        transformers.BertConfig(vocab_size=words, max_position_embeddings=80, **sizes)
    )
    scramble(model)
    model.save_pretrained(folder)
    write(folder / "tokenizer.json", tokenizer)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings) + "\n")
    write(HERE / "tiny-unigram.json", references(SentenceTransformer(str(folder), device="cpu"), texts))


def every_character(tokenizer: Any) -> str:
    points = [*range(0xD800), *range(0xE000, 0x32400), *range(0xE0000, 0xE0200)]
    encodings = tokenizer([f"a{chr(c)}b" for c in points])["input_ids"]
    return hashlib.sha256("".join(f"[{' '.join(map(str, ids))}]\n" for ids in encodings).encode()).hexdigest()


def main() -> None:
    torch.manual_seed(0)
    turns = example_turns()
    texts = AWKWARD + LANGUAGES + turns[:2]
    tiny_unigram(turns, texts)
    model = SentenceTransformer(MULTILINGUAL, device="cpu")
    write(
        HERE / "multilingual.json",
        references(model, texts) | {"characters": every_character(model.tokenizer)},
    )
    e5 = SentenceTransformer("intfloat/e5-small-v2", device="cpu")
    vectors = e5.encode(turns[:2], prompt="query: ", normalize_embeddings=True)
    write(HERE / "e5.json", {"texts": turns[:2], "vectors": rounded(vectors)})


if __name__ == "__main__":
    main()
