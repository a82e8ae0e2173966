"""Seconds a step of `experiment=tune` on pairs of 256 tokens, beside Hugging Face's Trainer with peft.

Both train LoRA of one rank on the upper six layers, and the head, with no dropout.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
import transformers
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainerCallback, TrainingArguments

from benchmarks.common import row
from benchmarks.plain_script import NLI
from benchmarks.sets import TASK, long_pairs
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims, Evidence
from claimlab.scorers.protocol import FitContext
from claimlab.scorers.verifier import Verifier
from claimlab.settings import Recipe, merged, validated
from claimlab.settings.built_in import choice

TOKENS, BATCH, STEPS = 256, 8, 4
RUNTIME = Runtime(accelerator="cpu")


def hugging_face(pairs, settings):
    """Fused AdamW, no padding, no clipping and no logging. Returns when each step ended."""
    tokenizer, ends = AutoTokenizer.from_pretrained(NLI), []
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = AutoModelForSequenceClassification.from_pretrained(NLI, dtype=torch.float32, **no_dropout)
    upper = r".*layer\.([6-9]|1[01])\..*(_proj|dense)"
    model = get_peft_model(model, LoraConfig(task_type="SEQ_CLS", r=settings.lora_rank, target_modules=upper))
    rows = [{**tokenizer(*pair, truncation="only_first", max_length=TOKENS), "labels": 0} for pair in pairs]

    class Clock(TrainerCallback):
        def on_step_end(self, *_, **__):
            ends.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder, per_device_train_batch_size=BATCH, num_train_epochs=1, optim="adamw_torch_fused", max_grad_norm=0,
            use_cpu=True, bf16=RUNTIME.precision != "32-true", save_strategy="no", logging_strategy="no", report_to=[],
            disable_tqdm=True,
        )  # fmt: skip
        trainer = Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer, callbacks=[Clock()])
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return ends


def ours(pairs, recipe):
    claims = Claims.from_texts([claim for _, claim in pairs])
    evidence = [(Evidence("page", 0, passage),) for passage, _ in pairs]
    claims, ends = replace(claims, labels=[TASK.labels[0]] * len(pairs), evidence=evidence), []
    with tempfile.TemporaryDirectory() as folder:
        context = FitContext(Path(folder), on_point=lambda _: ends.append(time.perf_counter()))
        Verifier.of_settings("verifier", recipe.verifier, recipe, RUNTIME).fit(TASK, claims, None, context)
    return ends[:STEPS]


def main():
    transformers.logging.set_verbosity_error()
    changes = {"verifier": {"max_tokens": TOKENS, "batch_size": BATCH}}
    recipe, pairs = validated(Recipe, merged(choice("experiment", "tune"), changes)), long_pairs(BATCH * STEPS)
    theirs, own = (
        (ends[-1] - ends[0]) / (STEPS - 1) for ends in (hugging_face(pairs, recipe.verifier), ours(pairs, recipe))
    )
    row(f"s a step of {BATCH} pairs, Trainer with peft, {RUNTIME.precision}", "claimlab", "times as fast")
    row(theirs, own, theirs / own)


if __name__ == "__main__":
    main()
