"""Seconds a step of `experiment=tune` on pairs of 256 tokens, beside Hugging Face's Trainer with peft.

Both train LoRA of one rank on the upper six layers, and the head, with no dropout.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import torch
import transformers
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.common import row
from benchmarks.plain_script import NLI
from benchmarks.sets import TASK, long_pairs
from benchmarks.steps import clock, seconds_per_step, tuned_trainer
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims, Evidence
from claimlab.scorers.protocol import FitContext
from claimlab.scorers.verifier import Verifier
from claimlab.settings import Recipe, merged, validated
from claimlab.settings.built_in import choice

TOKENS, BATCH, STEPS = 256, 8, 4
RUNTIME = Runtime(accelerator="cpu")


def hugging_face(pairs, settings):
    tokenizer = AutoTokenizer.from_pretrained(NLI)
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = AutoModelForSequenceClassification.from_pretrained(NLI, dtype=torch.float32, **no_dropout)
    upper = r".*layer\.([6-9]|1[01])\..*(_proj|dense)"
    model = get_peft_model(model, LoraConfig(task_type="SEQ_CLS", r=settings.lora_rank, target_modules=upper))
    rows = [{**tokenizer(*pair, truncation="only_first", max_length=TOKENS), "labels": 0} for pair in pairs]
    bf16 = RUNTIME.precision != "32-true"
    return tuned_trainer(model, tokenizer, rows, per_device_train_batch_size=BATCH, num_train_epochs=1, bf16=bf16)


def ours(pairs, recipe):
    claims = Claims.from_texts([claim for _, claim in pairs])
    evidence = [(Evidence("page", 0, passage),) for passage, _ in pairs]
    claims, ends = replace(claims, labels=[TASK.labels[0]] * len(pairs), evidence=evidence), {}
    with tempfile.TemporaryDirectory() as folder:
        context = FitContext(Path(folder), on_point=clock(ends))
        Verifier.of_settings("verifier", recipe.verifier, recipe, RUNTIME).fit(TASK, claims, None, context)
    return ends


def main():
    transformers.logging.set_verbosity_error()
    changes = {"verifier": {"max_tokens": TOKENS, "batch_size": BATCH}}
    recipe, pairs = validated(Recipe, merged(choice("experiment", "tune"), changes)), long_pairs(BATCH * STEPS)
    theirs, own = map(seconds_per_step, (hugging_face(pairs, recipe.verifier), ours(pairs, recipe)))
    row(f"s a step of {BATCH} pairs, Trainer with peft, {RUNTIME.precision}", "claimlab", "times as fast")
    row(theirs, own, theirs / own)


if __name__ == "__main__":
    main()
