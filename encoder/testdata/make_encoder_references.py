"""Makes the tiny random-weight models in this folder, and the values that the Go tests expect.

Run it from the repository's root, with benchmarks/encoder/requirements.txt installed:

    python encoder/testdata/make_encoder_references.py DELIDATA.csv

Only a digest of the token ids is kept of DeliData's messages. All other text is made up.
"""

import csv
import hashlib
import io
import json
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

HERE = Path("encoder/testdata")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SALIENT = "The water evaporates because faster molecules escape"
AWKWARD = [
    "",
    " \t\r\n",
    "Café naïve Ångström résumé İstanbul STRAẞE ΟΔΥΣΣΕΥΣ ﬁsh",
    "cafe\u0301 a\u0323\u0308 \u0301 Việt Nam",
    "水分子は蒸発する。물이 증발해요 น้ำระเหย الماء يتبخر पानी",
    "豈更 \U00020000x\U0002b920",
    "hot🔥so 👩🏽‍🔬 it melts ❤️ 🇫🇷",
    "3×4=12, ½ ≤ x² ± 5°C; $4.50 & <b>50%</b> a_b ~`^| → ∑ €",
    "“don’t” — it's… (maybe)?!",
    "a\x00b\u200bc\u00add\ufeffe\ufffdf\x0bg\x85h\u00a0i\u2028j\u3000k",
    "x" * 100 + " " + "y" * 101 + " pneumonoultramicroscopicsilicovolcanoconiosis " + "é" * 150 + "!",
    "[CLS] a[SEP]b [MASK][UNK] [mask] [PAD ##ing <bos>a<eos> <pad><unk> <0x41>",
    "  two  spaces\n\nand ▁ a mark ",
    "because the water gets warmer and " * 60,
    "go " * 254,
    "go " * 255,
]


def example_turns() -> list[str]:
    turns: list[str] = []
    for path in sorted(Path("internal/example").rglob("*.csv")):
        rows = csv.DictReader(io.StringIO(path.read_text(encoding="utf-8")))
        turns += [row["text"] for row in rows if "text" in row]
    return turns


def write(path: Path, content: dict[str, Any]) -> None:
    lines = (
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in content.items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def rounded(values: Any) -> Any:
    return torch.as_tensor(values).double().round(decimals=6).tolist()


def digest(tokenizer: Any, texts: Iterable[str]) -> str:
    encodings = tokenizer(list(texts), truncation=True, max_length=256)["input_ids"]
    return hashlib.sha256("".join(f"[{' '.join(map(str, ids))}]\n" for ids in encodings).encode()).hexdigest()


def token_references(tokenizer: Any, messages: list[str]) -> dict[str, Any]:
    encoded = tokenizer(AWKWARD, truncation=True, max_length=256)
    points = [*range(0xD800), *range(0xE000, 0x32400), *range(0xE0000, 0xE0200)]
    newer_capitals = {0xA7CB, 0xA7DC}  # than Go's tables, with small forms that could be in a vocabulary
    return {
        "texts": AWKWARD,
        "ids": encoded["input_ids"],
        "characters": digest(tokenizer, (f"a{chr(c)}b" for c in points if c not in newer_capitals)),
        "delidata": digest(tokenizer, messages),
    }


def saliency(model: Any, truncate: bool) -> list[float]:
    """Gradient times input for SALIENT's words, through the reduction that the Go test also builds."""
    kept: list[torch.Tensor] = []

    def keep(_module: Any, _input: Any, output: torch.Tensor) -> None:
        output.retain_grad()
        kept.append(output)

    hook = model[0].auto_model.get_input_embeddings().register_forward_hook(keep)
    vector = model.eval()(model.preprocess([SALIENT]))["sentence_embedding"][0]
    hook.remove()
    vector, width = vector / vector.norm(), len(vector)
    mean, components = (
        torch.arange(width).cos() / 100,
        (torch.arange(width * 8) ** 2 % 17 - 8).view(width, 8) / 8,
    )
    reduced = vector[:8] if truncate else (vector - mean) @ components
    (reduced / reduced.norm() @ torch.arange(8).sin()).backward()
    shares = (kept[0] * kept[0].grad).sum(-1)[0].tolist()
    ends = [end for _, end in model.tokenizer(SALIENT, return_offsets_mapping=True)["offset_mapping"]]
    return [
        sum(share for share, end in zip(shares, ends, strict=True) if word.start() < end <= word.end())
        for word in re.finditer(r"\S+", SALIENT)
    ]


def references(model: Any, texts: list[str], truncate: bool = False) -> dict[str, Any]:
    lengths = [len(ids) for ids in model.tokenizer(texts)["input_ids"]]
    return {
        "texts": texts,
        "ids": model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"],
        "cut": sum(n > model.max_seq_length for n in lengths),
        "vectors": rounded(model.encode(texts, normalize_embeddings=True, batch_size=4)),
        "saliency": rounded(saliency(model, truncate)),
    }


def scramble(model: torch.nn.Module) -> None:
    """Fresh gains and biases are 1 or 0, which would hide a mistake in using them."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.25)


def tiny_bert(turns: list[str], texts: list[str]) -> None:
    """A bare, cased checkpoint in the oldest layout: vocab.txt, "bert." and gamma, here in 16 bits."""
    folder = HERE / "tiny-bert"
    words = sorted({word for turn in turns[:60] for word in re.findall(r"\w+", turn) if len(word) > 1})
    letters = sorted(set("".join(turns) + "éÅ水") - set(" \n"))
    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *letters,
        *(f"##{c}" for c in letters),
        *words,
    ]
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=80, **sizes)
    model = transformers.BertModel(config)
    scramble(model)
    model.save_pretrained(folder)
    weights = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): (
            tensor.bfloat16() if name.endswith("bias") else tensor.half()
        )
        for name, tensor in load_file(folder / "model.safetensors").items()
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}\n')
    expected = references(SentenceTransformer(str(folder), device="cpu"), texts)
    for mode in ("cls", "max", "mean_sqrt_len_tokens"):
        dense = Dense(16, 12)
        if mode == "cls":
            (folder / "dense").mkdir()
            dense.save(str(folder / "dense"))
        dense.load_state_dict(load_file(folder / "dense/model.safetensors"))
        modules = [Transformer(str(folder), max_seq_length=20), Pooling(16, mode), dense]
        vectors = SentenceTransformer(modules=modules, device="cpu").encode(texts, normalize_embeddings=True)
        expected[mode] = rounded(vectors)
    write(HERE / "tiny-bert.json", expected)


def tiny_gemma(turns: list[str], texts: list[str]) -> None:
    """EmbeddingGemma's architecture, modules and kind of tokenizer, with a window that the texts outgrow."""
    folder = HERE / "tiny-gemma"
    folder.mkdir()
    with (folder / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(turns),
            model_writer=file,
            model_type="bpe",
            vocab_size=600,
            byte_fallback=True,
            split_digits=True,
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            normalization_rule_name="identity",
            user_defined_symbols=["<mask>", "\n", "\n\n", "<b>"],
            pad_id=0,
            eos_id=1,
            bos_id=2,
            unk_id=3,
            minloglevel=2,
            pad_piece="<pad>",
            eos_piece="<eos>",
            bos_piece="<bos>",
            unk_piece="<unk>",
        )
    tokenizer = transformers.GemmaTokenizer.from_pretrained(folder, add_bos_token=True, add_eos_token=True)
    tokenizer.padding_side = "right"
    tokenizer.save_pretrained(folder)
    config = transformers.Gemma3TextConfig(
        vocab_size=600,
        hidden_size=16,
        intermediate_size=24,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        query_pre_attn_scalar=6,
        max_position_embeddings=200,
        sliding_window=8,
        layer_types=["sliding_attention", "full_attention", "sliding_attention"],
        rope_theta=500.0,
        rope_local_base_freq=20.0,
        use_bidirectional_attention=True,
    )
    body = transformers.Gemma3TextModel(config)
    scramble(body)
    body.save_pretrained(folder)
    dense = [Dense(a, b, bias=False, activation_function=None) for a, b in ((16, 48), (48, 16))]
    modules = [Transformer(str(folder), max_seq_length=150), Pooling(16, "mean"), *dense, Normalize()]
    SentenceTransformer(modules=modules, device="cpu").save(str(folder), create_model_card=False)
    write(HERE / "tiny-gemma.json", references(SentenceTransformer(str(folder), device="cpu"), texts, True))
    (folder / "tokenizer.json").unlink()  # Go reads tokenizer.model


def main(delidata: str) -> None:
    torch.manual_seed(0)
    turns = example_turns()
    texts = AWKWARD + turns[:24]
    for name in ("tiny-bert", "tiny-gemma"):
        shutil.rmtree(HERE / name, ignore_errors=True)
    tiny_bert(turns, texts)
    tiny_gemma(turns, texts)
    minilm = SentenceTransformer(MINILM, device="cpu")
    write(HERE / "minilm.json", references(minilm, texts))
    with Path(delidata).open(encoding="utf-8", newline="") as file:
        messages = [row["text"] for row in csv.DictReader(file)]
    write(Path("internal/nn/wordpiece/testdata/minilm.json"), token_references(minilm.tokenizer, messages))


if __name__ == "__main__":
    main(sys.argv[1])
