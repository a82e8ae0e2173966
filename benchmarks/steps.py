"""Timing training steps: Hugging Face's Trainer and claimlab's scorers each give the time at which a step ended."""

import tempfile
import time

from transformers import DataCollatorWithPadding, PrinterCallback, Trainer, TrainerCallback, TrainingArguments


def tuned_trainer(model, tokenizer, rows, **arguments):
    """With fused AdamW, no clipping and no logging. Returns when each step ended."""
    ends = {}

    class Clock(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            ends[state.global_step] = time.perf_counter()

    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, optim="adamw_torch_fused", max_grad_norm=0, use_cpu=True, save_strategy="no",
            logging_strategy="no", report_to=[], disable_tqdm=True, **arguments,
        )  # fmt: skip
        trainer = Trainer(model, settings, DataCollatorWithPadding(tokenizer), rows, callbacks=[Clock()])
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return ends


def clock(ends):
    """An `on_point` for a scorer's fit, which writes into `ends`."""
    return lambda point: ends.setdefault(point["step"], time.perf_counter())


def seconds_per_step(ends):
    return (ends[max(ends)] - ends[min(ends)]) / (max(ends) - min(ends))
