"""Seconds per training step: claimlab beside the usual loop and Hugging Face's Trainer.

By default each contender takes one pass over a sample. `--full` trains the whole recipe for three seeds, with F1.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from benchmarks.common import fold_zero, quickest, row
from benchmarks.steps import clock, seconds_per_step, tuned_trainer
from claimlab.evaluation.metrics import metric
from claimlab.networks.matmul import linear
from claimlab.networks.runtime import Runtime
from claimlab.scorers.encoder import EncoderScorer
from claimlab.scorers.protocol import FitContext
from claimlab.settings import MINILM, EncoderSettings, TrainerSettings

TASK, TRAIN, HELD = fold_zero()


class Usual(torch.nn.Module):
    def __init__(self, name, truth):
        super().__init__()
        self.encoder, self.tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 3)
        self.weights = torch.tensor(len(truth) / (3 * np.bincount(truth)), dtype=torch.float32)

    def forward(self, input_ids, attention_mask, labels=None, token_type_ids=None):
        mask = attention_mask[..., None]
        logits = self.head((self.encoder(input_ids, attention_mask).last_hidden_state * mask).sum(1) / mask.sum(1))
        return (
            {"logits": logits}
            if labels is None
            else {"loss": functional.cross_entropy(logits.float(), labels, self.weights)}
        )

    def batch(self, inputs, max_tokens):
        return self.tokenizer(inputs, padding=True, truncation=True, max_length=max_tokens, return_tensors="pt")

    @torch.inference_mode()
    def answers(self):
        self.eval()
        batches = (self.batch(HELD.texts[at : at + 64], 48) for at in range(0, len(HELD), 64))
        return np.concatenate([self(**batch)["logits"].argmax(1).numpy() for batch in batches])


def usual_loop(claims, settings, epochs, seed):
    """Shuffled batches padded to their longest row, default AdamW, fp32. Returns when each step ended."""
    torch.manual_seed(seed)
    truth, inputs, ends = TASK.encode(claims.labels), claims.texts, {}
    model = Usual(settings.model, truth).train()
    optimizer = torch.optim.AdamW(model.parameters(), 5e-5, weight_decay=0.01)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(claims)).split(settings.batch_size)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-5, total_steps=len(batches))
    for step, rows in enumerate(batches, 1):
        batch = model.batch([inputs[number] for number in rows], settings.max_tokens)
        model(**batch, labels=torch.tensor(truth)[rows])["loss"].backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        ends[step] = time.perf_counter()
    return ends, model.answers


def hugging_face(claims, settings, epochs, seed, bf16):
    """Length-grouped batches, and frozen word embeddings."""
    torch.manual_seed(seed)
    truth = TASK.encode(claims.labels)
    model = Usual(settings.model, truth)
    model.encoder.get_input_embeddings().requires_grad_(False)
    pairs = zip(claims.texts, truth.tolist(), strict=True)
    rows = [{**model.tokenizer(text, truncation=True, max_length=48), "labels": label} for text, label in pairs]
    ends = tuned_trainer(
        model, model.tokenizer, rows, per_device_train_batch_size=32, num_train_epochs=epochs, learning_rate=5e-5,
        seed=seed, weight_decay=0.01, train_sampling_strategy="group_by_length", bf16=bf16,
    )  # fmt: skip
    return ends, model.answers


def ours(claims, settings, epochs, seed, precision):
    ends = {}
    runtime = Runtime(accelerator="cpu", wanted_precision=precision)
    scorer = EncoderScorer(settings, trainer=TrainerSettings(max_epochs=epochs), seed=seed, runtime=runtime)
    folder = tempfile.TemporaryDirectory()
    context = FitContext(Path(folder.name), on_point=clock(ends))
    scorer.fit(TASK, claims, None, context)
    return ends, lambda: folder and scorer.score(HELD).predicted


def matrix_limit(claims, dtype):
    """Seconds per step if the layers' matrix work on real tokens ran at this machine's best matrix rate."""
    model = Usual(MINILM, TASK.encode(claims.labels))
    weights = sum(one.numel() for one in model.encoder.encoder.parameters() if one.ndim == 2)
    tokens = model.batch(list(claims.texts), 48)["attention_mask"].sum().item() / len(claims) * 32
    square, layer = torch.randn(1024, 1024, dtype=dtype), torch.nn.Linear(1024, 1024, dtype=dtype)
    return 6 * weights * tokens / (2 * 1024**3 / quickest(lambda: linear(layer, square)))


def table(contenders, claims, settings, epochs, seeds, with_f1):
    row("contender", "s per step", "times the usual loop", "macro-F1")
    usual = None
    for name, (train, *options) in contenders.items():
        times, scores = [], []
        for seed in seeds:
            ends, answers = train(claims, settings, epochs, seed, *options)
            times.append(seconds_per_step(ends))
            scores += [metric(TASK, TASK.encode(HELD.labels), answers())] if with_f1 else []
        usual = usual or np.mean(times)
        row(name, np.mean(times), usual / np.mean(times), np.mean(scores) if scores else "")
    return usual


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--rows", type=int, default=4096)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    precisions = list(dict.fromkeys(["32-true", Runtime(accelerator="cpu").precision]))
    contenders = {"usual loop": (usual_loop,)}
    for precision in precisions:
        contenders[f"Trainer {precision}"] = (hugging_face, precision != "32-true")
        contenders[f"claimlab {precision}"] = (ours, precision)
    claims, epochs, seeds = (TRAIN, 3, [0, 1, 2]) if options.full else (TRAIN.take(range(options.rows)), 1, [0])
    usual = table(contenders, claims, EncoderSettings(), epochs, seeds, options.full)
    for precision, dtype in zip(precisions, (torch.float32, torch.bfloat16), strict=False):
        limit = matrix_limit(claims, dtype)
        row(f"limit {precision}", limit, usual / limit, "")


if __name__ == "__main__":
    main()
