"""One fine-tuned transformer of a model, as a folder that `transformers.pipeline` loads."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from claimlab.model.model import Model
from claimlab.networks.spec import FINE_TUNED, SPEC
from claimlab.networks.tokens import Input, tokenize
from claimlab.records import ClaimlabError, Claims
from claimlab.scorers.finetuned import FineTuned
from claimlab.scorers.verifier import Verifier
from claimlab.storage import atomic, read_json, write_text
from claimlab.text.premises import network_inputs

LARGEST_CHANGE = 1e-3
ROWS_CHECKED = 64
SAMPLE = ("Paris is not in France.", "The film, released in 1999, was only ever shown on television.", "Taxes rose.")


def _is_fine_tuned(scorer: object) -> bool:
    if isinstance(scorer, Verifier):
        return bool(scorer.start and read_json(scorer.start.folder / SPEC)["origin"].startswith(FINE_TUNED))
    return isinstance(scorer, FineTuned)


def chosen_scorer(model: Model, name: str | None) -> str:
    encoders = [one for one, members in model.scorers.items() if _is_fine_tuned(next(iter(members.values())))]
    if not encoders or (name and name not in encoders):
        raise ClaimlabError(
            f"Only a fine-tuned transformer can be exported so. This model has: {', '.join(encoders) or 'none'}."
        )
    return name or encoders[0]


def export_huggingface(model: Model, name: str, output: Path, claims: Claims | None, score: str | None) -> float:
    """Returns the largest change in a probability, on `claims`. `score` is a sentence for the model card."""
    import torch
    from transformers import PreTrainedTokenizerFast

    from claimlab.networks.adapter import load_weights
    from claimlab.networks.pretrained import loading
    from claimlab.networks.stock import stock_classifier, unsupported

    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ClaimlabError(f"{output} is not empty. Choose another output=, or delete it.")
    split, scorer = next(iter(model.scorers[name].items()))
    assert isinstance(scorer, FineTuned)
    network, limit = scorer.network, (scorer.reading or scorer.encoder).max_tokens
    labels = scorer.outputs.labels if isinstance(scorer, Verifier) else model.labels
    inputs = network_inputs(claims, scorer.reading)[0][:ROWS_CHECKED] if claims else []
    inputs += [(SAMPLE[0], text) if scorer.reading else text for text in SAMPLE]
    own, _ = load_weights(scorer.start.folder if scorer.start else network.folder, packed=False)
    batch = tuple(
        map(torch.from_numpy, tokenize(network.tokenizer, inputs, limit).padded(np.arange(len(inputs)), own.pad_id))
    )
    has_types = getattr(own.transformer.config, "type_vocab_size", 0) > 1
    with atomic(output) as scratch, loading(str(output)), torch.no_grad():
        stock_classifier(own, labels, batch).save_pretrained(scratch)
        PreTrainedTokenizerFast(
            tokenizer_file=str(network.folder / "tokenizer.json"),
            pad_token=network.tokenizer.id_to_token(own.pad_id),
            model_max_length=limit,
            model_input_names=["input_ids", "attention_mask", *(["token_type_ids"] if has_types else [])],
            split_special_tokens=True,
        ).save_pretrained(scratch)
        change = float(np.abs(_as_a_user(scratch, inputs, labels) - own(*batch).softmax(1).numpy()).max())
        if not change <= LARGEST_CHANGE:
            raise unsupported(own)
        card = Environment(loader=PackageLoader("claimlab.model"), undefined=StrictUndefined, trim_blocks=True)
        facts = {
            "title": output.name,
            "labels": [json.dumps(label, ensure_ascii=False) for label in labels],
            "origin": network.spec.origin.removeprefix(FINE_TUNED).strip(),
            "reads_evidence": bool(scorer.sentences),
            "pooling": own.pooling if own.kind == "classify" else None,
            "left_out": left_out(model, name),
        }
        write_text(scratch / "README.md", card.get_template("card.md").render(**facts, max_tokens=limit, score=score))
    return change


def _as_a_user(folder: Path, inputs: list[Input], labels: tuple[str, ...]) -> Any:
    from transformers import pipeline

    classify = pipeline("text-classification", str(folder), device="cpu", top_k=None)
    rows: Any = [one if isinstance(one, str) else {"text": one[0], "text_pair": one[1]} for one in inputs]
    answers: Any = classify(rows, truncation=True, batch_size=8)
    return np.array(
        [[next(one["score"] for one in row if one["label"] == label) for label in labels] for row in answers]
    )


def left_out(model: Model, name: str) -> list[str]:
    decision, others, members = model.decision, [one for one in model.scorers if one != name], list(model.scorers[name])
    parts = []
    if others:
        parts.append(f"the blend with {', '.join(others)}")
    if len(members) > 1:
        parts.append(f"the members other than {members[0]}")
    if model.retriever.index:
        parts.append("the archive and its search")
    if decision.stacker:
        parts.append("the stacker, which weighs the evidence")
    if decision.biases or decision.temperature != 1:
        parts.append("the fitted threshold, biases or temperature")
    return parts + (["the voters"] if model.panel else [])
