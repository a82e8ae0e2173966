import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score
from support import CLAIMS

from claimlab.data.claims import read_claims
from claimlab.finetune.module import ClaimClassifier
from claimlab.finetune.optimizers import lr_factor
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, Task
from claimlab.scorers.encoder import EncoderScorer
from claimlab.scorers.protocol import FitContext
from claimlab.settings import CheckpointSettings, DataSettings, EncoderSettings, OptimizerSettings, TrainerSettings

TASK = Task(VERIFICATION_LABELS)
ROWS = read_claims(CLAIMS, DataSettings(), labelled=True).claims
TRAIN, HELD = ROWS.take(range(128)), ROWS.take(range(128, 185))


@pytest.fixture
def fit(tiny_models, tmp_path):
    def fitted(
        folder, on_point=None, model=None, batch_size=16, lr=0.01, optimizer="adamw", checkpoint=None, **trainer
    ):
        scorer = EncoderScorer(
            EncoderSettings(model=model or tiny_models["encoder"], batch_size=batch_size),
            OptimizerSettings(name=optimizer, lr=lr),
            TrainerSettings(**trainer),
            CheckpointSettings(**checkpoint or {}),
            runtime=Runtime(accelerator="cpu", wanted_precision="32-true"),
        )
        curve = scorer.fit(TASK, TRAIN, HELD, FitContext(tmp_path / folder, on_point=on_point))["curve"]
        return scorer.score(HELD), curve

    return fitted


def f1(scores):
    return f1_score(TASK.encode(HELD.labels), scores.predicted, average="macro")


def test_the_schedule_is_torchs_one_cycle_and_survives_any_length():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    reference = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1, total_steps=50, cycle_momentum=False)
    for step in range(49):
        assert lr_factor(step, 50, "one_cycle", 0.3) == pytest.approx(reference.get_last_lr()[0])
        optimizer.step()
        reference.step()
    for schedule in ("one_cycle", "linear"):
        assert all(0 <= lr_factor(step, total, schedule, 0.1) <= 1 for total in range(1, 12) for step in range(20))


def test_a_ten_step_run_steps_the_schedule_with_the_optimiser(fit):
    _, curve = fit("short", batch_size=8, accumulate_grad_batches=2, max_steps=10)
    rates = [point["lr"] for point in curve if "lr" in point]
    assert rates == pytest.approx([0.01 * lr_factor(step, 10, "one_cycle", 0.3) for step in range(10)])


def test_accumulated_batches_give_the_gradient_of_one_large_batch(fit, tiny_models, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    model = str(tmp_path / "no_dropout")
    AutoModel.from_pretrained(
        tiny_models["encoder"], hidden_dropout_prob=0, attention_probs_dropout_prob=0
    ).save_pretrained(model)
    AutoTokenizer.from_pretrained(tiny_models["encoder"]).save_pretrained(model)
    options = {"model": model, "optimizer": "sgd", "lr": 0.5, "max_epochs": 4}
    whole, _ = fit("whole", batch_size=128, **options)
    pieces, _ = fit("pieces", batch_size=2, accumulate_grad_batches=64, **options)
    shared, curve = fit("shared", batch_size=32, accumulate_grad_batches=2, devices=2, **options)
    assert np.ptp(whole.probabilities[:, 0]) > 0.01
    assert pieces.probabilities == pytest.approx(whole.probabilities, abs=1e-4)
    # Two processes and an odd number of held-out rows: each row once, in order, with the right metric.
    assert shared.probabilities == pytest.approx(whole.probabilities, abs=1e-4)
    assert [point["val_f1"] for point in curve if "val_f1" in point][-1] == pytest.approx(f1(shared))


def test_seed_zero_twice_gives_the_same_probabilities(fit):
    assert (fit("first")[0].probabilities == fit("second")[0].probabilities).all()


@pytest.mark.parametrize("trainer", [{}, {"batch_size": 8, "accumulate_grad_batches": 2}, {"val_check_interval": 5}])
def test_a_resumed_run_equals_an_uninterrupted_one(fit, tmp_path, trainer):
    def crash(point):
        if point["step"] == 14:
            raise RuntimeError("killed")

    options, heard = {"checkpoint": {"every_steps": 4}} | trainer, []
    with pytest.raises(RuntimeError, match="killed"):
        fit("resumed", crash, **options)
    assert torch.load(tmp_path / "resumed/resume.ckpt", weights_only=True)["global_step"] in (12, 13)
    (resumed, resumed_curve), (whole, whole_curve) = fit("resumed", heard.append, **options), fit("whole", **options)
    assert heard[0]["step"] > 12
    assert resumed_curve == whole_curve
    assert (resumed.probabilities == whole.probabilities).all()


def test_the_best_checkpoint_is_kept_and_patience_stops_early(fit, tmp_path):
    scores, curve = fit(
        "best", checkpoint={"keep": "best_f1", "patience": 3}, val_check_interval=3, max_epochs=40, lr=0.05
    )
    looks = [point for point in curve if "val_f1" in point]
    assert [point["step"] for point in looks[:4]] == [3, 6, 9, 12]
    assert looks[-1]["step"] < 40 * 8
    assert f1(scores) == pytest.approx(max(point["val_f1"] for point in looks))
    module = ClaimClassifier.load_from_checkpoint(tmp_path / "best/kept.ckpt", weights_only=True)
    assert module.labels == list(TASK.labels)
    counts = np.bincount(TASK.encode(TRAIN.labels))
    assert module.class_weights.tolist() == pytest.approx(128 / (3 * counts))


def test_the_best_is_kept_even_in_a_run_of_one_epoch(fit):
    scores, curve = fit("one", checkpoint={"keep": "best_loss"}, max_epochs=1, val_check_interval=2, lr=0.3)
    best = min((point for point in curve if "val_loss" in point), key=lambda point: point["val_loss"])
    assert f1(scores) == pytest.approx(best["val_f1"])
