"""The user's own callbacks, losses, optimisers, loggers and scorers."""

import json
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, invalidate_caches
from pathlib import Path

import pytest
import torch
from support import CLAIMS, PAGES, ROOT, TEST, fitted_scorers, metrics, read_csv, read_jsonl

import claimlab
from claimlab import ClaimlabError

MINE = """
import torch, claimlab

def loss(logits, targets, power=1):
    from mine_helper import SCALE
    return SCALE * torch.nn.functional.cross_entropy(logits, targets) ** power

from functools import partial
smooth = partial(torch.nn.functional.cross_entropy, label_smoothing=0.0)

class OwnValidation(claimlab.ClaimClassifier):
    def validation_step(self, batch, number):
        self.log("val_rows", float(len(batch.ids)))

class Doubled(claimlab.ClaimClassifier):
    def forward(self, *inputs):
        return 2 * super().forward(*inputs)

class Keeping(claimlab.ClaimClassifier):
    def __init__(self, size=3, **arguments):
        super().__init__(**arguments)
        self.save_hyperparameters()
        self.spare = torch.nn.Linear(size, size)
"""
LIGHTNING = "lightning.pytorch"


@pytest.fixture
def train(cli, tiny_arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "mine_helper.py").write_text("SCALE = 1")
    shutil.copy(ROOT / "examples/own_parts/my_scorer.py", tmp_path)

    def forget():
        for name in ("mine", "mine_helper", "my_scorer"):
            sys.modules.pop(name, None)
        invalidate_caches()

    def command(out, *arguments):
        forget()
        command.printed = cli("train", *tiny_arguments, "logger=none", f"out={out}", *arguments)
        return metrics(out)

    yield command
    forget()


def curve(results, key):
    return [point[key] for point in results["fits"]["encoder/fold0"]["curve"] if key in point]


def encoder_scores(run):
    return [row["scorers"]["encoder"] for row in read_jsonl(f"{run}/held_out.jsonl")]


def test_lightnings_own_callbacks_logger_and_profiler(train):
    train("plain")
    swa = [f"+callbacks.swa._target_={LIGHTNING}.callbacks.StochasticWeightAveraging", "+callbacks.swa.swa_lrs=1e-2"]
    train("swa", *swa)
    assert encoder_scores("swa") != encoder_scores("plain")
    names = ("LearningRateMonitor", "ModelCheckpoint", "TQDMProgressBar")
    callbacks = [f"+callbacks.{name}._target_={LIGHTNING}.callbacks.{name}" for name in names]
    logger = [f"+logger._target_={LIGHTNING}.loggers.CSVLogger", "+logger.name=own"]
    profiler = [f"+trainer.profiler._target_={LIGHTNING}.profilers.SimpleProfiler", "+trainer.profiler.filename=times"]
    assert curve(train("watched", *callbacks, *logger, *profiler), "lr-AdamW")
    assert encoder_scores("watched") == encoder_scores("plain")
    assert list(Path("watched/lightning").rglob("*.ckpt")) and list(Path("watched/lightning").rglob("*times*"))
    assert read_csv("watched/own/version_0/metrics.csv")[-1]["score"]


def test_a_users_early_stopping_is_flagged_and_a_refit_follows_it(train):
    stop = [f"+callbacks.stop._target_={LIGHTNING}.callbacks.EarlyStopping", "+callbacks.stop.monitor=val_loss"]
    results = train("run", *stop, "+callbacks.stop.min_delta=5", "trainer.max_epochs=20", "refit=true")
    assert "optimistic" in results["warnings"][0] and results["fits"]["encoder/all"]["curve"][-1]["step"] == 24


def test_an_own_optimiser_schedule_and_strategy(train):
    optimizer = ["+optimizer._target_=torch.optim.RMSprop", "+optimizer.momentum=0.5", "optimizer.lr=0.01"]
    schedule = [
        "+optimizer.scheduler._target_=torch.optim.lr_scheduler.ExponentialLR",
        "+optimizer.scheduler.gamma=0.5",
    ]
    strategy = [f"+trainer.strategy._target_={LIGHTNING}.strategies.SingleDeviceStrategy", "trainer.accelerator=cpu"]
    assert curve(train("run", *optimizer, *schedule, *strategy), "lr")[:3] == pytest.approx([0.01, 0.005, 0.0025])


def test_the_cache_notices_a_change_in_code_that_the_loss_imports(train):
    loss = ["+encoder.loss._target_=mine.loss", "+encoder.loss.power=1"]
    first = train("first", *loss)
    assert train("second", *loss)["fits"]["encoder/fold0"]["from_cache"]
    Path("mine_helper.py").write_text("SCALE = 10")
    assert curve(train("third", *loss), "train_loss")[0] == pytest.approx(10 * curve(first, "train_loss")[0])
    with pytest.raises(SystemExit, match=r"differs in encoder.loss \(its code\)"):
        train("first", *loss)


def test_the_cache_notices_a_change_to_a_partial(train):
    train("first", "+encoder.loss._target_=mine.smooth")
    Path("mine.py").write_text(MINE.replace("smoothing=0.0", "smoothing=0.5"))
    assert not train("second", "+encoder.loss._target_=mine.smooth")["fits"]["encoder/fold0"]["from_cache"]


def test_schedules_by_the_epoch_and_a_validation_step_of_ones_own(train):
    scheduler = "+optimizer.scheduler._target_=torch.optim.lr_scheduler"
    by_epoch = [f"{scheduler}.CosineAnnealingLR", "+optimizer.scheduler.interval=epoch", "optimizer.lr=0.01"]
    results = train("cosine", *by_epoch, "+encoder.module._target_=mine.OwnValidation")
    assert curve(results, "lr")[::5] == pytest.approx([0.01, 0.0075, 0.0025]) and curve(results, "val_rows")
    assert "optimistic" in train("plateau", f"{scheduler}.ReduceLROnPlateau")["warnings"][0]


def test_a_group_of_callbacks_in_ones_own_config_folder(train):
    Path("own/callbacks").mkdir(parents=True)
    Path("own/callbacks/rate.yaml").write_text(f"rate: {{_target_: {LIGHTNING}.callbacks.LearningRateMonitor}}")
    assert curve(train("run", "--config-dir", "own", "callbacks=rate"), "lr-AdamW")


def test_a_users_scorer_never_sees_the_held_out_labels(train):
    peeking = "\nclass Peeking(CueWords):\n    def fit(self, task, train, held_out, context):\n"
    peeking += "        super().fit(task, train, held_out, context)\n        return {'seen': held_out.labels}\n"
    Path("my_scorer.py").write_text(Path("my_scorer.py").read_text() + peeking)
    assert train("run", "+scorers.mine._target_=my_scorer.Peeking")["fits"]["mine/fold0"]["seen"] is None


def test_a_subclass_with_more_weights_leaves_a_checkpoint_that_opens_without_it(train):
    train("run", "+encoder.module._target_=mine.Keeping", "+encoder.module.size=2")
    Path("mine.py").unlink()
    assert torch.load("run/checkpoints/encoder-fold0.ckpt", weights_only=True)["hyper_parameters"]["size"] == 2
    assert claimlab.load("run/checkpoints/encoder-fold0.ckpt").predict(["Paris"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("+callbacks.a._target_=nowhere.Thing", "callbacks.a._target_=nowhere.Thing cannot be imported"),
        ("+callbacks.a._target_=collections.Counter", "callbacks.a._target_ must name a subclass"),
        (f"+callbacks.a._target_={LIGHTNING}.callbacks.StochasticWeightAveraging", "callbacks.a: .*swa_lrs"),
        ("+callbacks.a.size=1", "callbacks.a: name a class"),
        ("+callbacks.a._target_=mine.loss +callbacks.a.api_key=x", "would be saved"),
        ("+encoder.module._target_=mine.loss", "encoder.module._target_ must name a subclass"),
        ("+encoder.module._target_=mine.Keeping +encoder.module.sise=1", "encoder.module.sise is not an argument"),
        ("+encoder.module._target_=mine.Doubled linear=none linear.embedding=null", "changes the network's answers"),
        ("+encoder.loss._target_=mine.absent", "encoder.loss._target_=mine.absent"),
        ("+optimizer._target_=torch.optim.SGD +optimizer.betas=1", "optimizer: torch.optim.SGD could not be made"),
        ("+logger._target_=nowhere.Logger", "logger._target_=nowhere.Logger"),
        ("+scorers.a._target_=mine.Doubled", "scorers.a._target_: Doubled is not a scorer"),
        ("+scorers.a._target_=my_scorer.CueWords +scorers.a.smooth=1", "scorers.a: CueWords does not take"),
        ("+scorers.a.model=x +scorers.a.poling=first", "no setting scorers.a.poling"),
        ("+scorers.linear.model=x", "needs a name"),
        (
            "+encoder.loss._target_=mine.loss +encoder.loss.powre=1 linear=none linear.embedding=null",
            "encoder.loss fails",
        ),
        ("+optimizer.scheduler._target_=mine.loss +optimizer.scheduler.interval=epochs", "give step or epoch"),
        ("init=nowhere", "init=nowhere is not a folder"),
    ],
)
def test_a_bad_part_fails_before_training_and_names_its_key(train, tmp_path, mistake, message):
    with pytest.raises(SystemExit, match=message):
        train("run", *mistake.split())
    assert not fitted_scorers(tmp_path / "cache")


def test_any_number_of_scorers_join_the_blend(train, cli, tiny_models):
    train("other", "encoder=none", "encoder.model=null", f"data.test={TEST}")
    second = [f"+scorers.second.model={tiny_models['nli']}", "+scorers.second.weight=0.3"]
    theirs = ["+scorers.theirs.file=[other/held_out.csv,other/test_predictions.csv]", "+scorers.theirs.weight=0.2"]
    results = train("run", *second, *theirs, "+scorers.mine._target_=my_scorer.CueWords", f"data.test={TEST}")
    shares = {"linear": 0.1, "encoder": 0.7 / 3, "second": 0.3, "theirs": 0.2, "mine": 0.5 / 3}
    for row in read_jsonl("run/held_out.jsonl"):
        assert row["probabilities"]["REFUTES"] == pytest.approx(
            sum(shares[name] * row["scorers"][name][1] for name in shares), abs=1e-5
        )
    assert results["scorers"]["theirs"] == metrics("other")["scorers"]["linear"]
    cli(*shlex.split(train.printed.out.splitlines()[-1])[1:])
    assert read_csv("predictions.csv") == read_csv("run/test_predictions.csv")
    assert "my_scorer" not in json.dumps(json.loads(Path("run/model/manifest.json").read_text())["scorers"])
    with pytest.raises(ClaimlabError, match="entry point 'mine'"):
        claimlab.load("run")
    assert claimlab.load("run", scorers={"mine": import_module("my_scorer").CueWords}).predict(["Paris"])
    learnt = train("learnt", *second, *theirs, "blend.learn=true")
    assert all(facts["from_cache"] for facts in learnt["fits"].values()) and learnt["shares"]["second"] < 0.3


def test_stored_probabilities_can_be_replaced_and_are_checked(train, cli):
    rows = read_csv(CLAIMS)
    Path("theirs.csv").write_text("ID;Refutes;NEI;supports\n" + "".join(f"{row['id']};0,5;0,25;0,25\n" for row in rows))
    train("run", "+scorers.theirs.file=theirs.csv", "+scorers.theirs.weight=1")
    assert {row["label"] for row in read_csv("run/held_out.csv")} == {"REFUTES"}
    Path("new.csv").write_text(f"id,claim\n{rows[0]['id']},Another claim under an old id.\n")
    assert "no probabilities for 1 of 1" in cli("predict", "ckpt=run", "input=new.csv").err
    Path("more.jsonl").write_text(
        json.dumps({"id": rows[0]["id"], "probabilities": {"SUPPORTS": 0, "REFUTES": 0, "NEI": 1}})
    )
    assert ",NOT ENOUGH INFO,1.0," in cli("predict", "ckpt=run", "input=new.csv", "scorers.theirs.file=more.jsonl").out
    Path("logits.csv").write_text("id,p_SUPPORTS,p_REFUTES,p_NEI\n1,2.5,-1,0\n")
    with pytest.raises(SystemExit, match="logits.csv, line 2: give a probability"):
        train("bad", "+scorers.theirs.file=logits.csv")


def test_threads_that_share_a_model_get_their_own_answers(reader_run):
    texts = [row["claim"] for row in read_csv(CLAIMS)]
    batches = [texts[start : start + 1 + start % 5] for start in range(60)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(claimlab.load(reader_run).predict, batches))
    assert together == list(map(claimlab.load(reader_run).predict, batches))


def test_a_model_is_assembled_from_parts_and_saves_over_nothing_else(reader_run, tmp_path):
    trained = claimlab.load(reader_run)
    parts = {name: trained.scorers[name]["fold0"] for name in ("linear", "reader")}
    claimlab.Model.assemble(trained.task, parts, {"reader": 1}, archive=PAGES).save(tmp_path / "model")
    verdicts = claimlab.load(tmp_path / "model").predict(["Paris is big.", "Quarks are small."])
    assert [verdict.basis for verdict in verdicts] == ["evidence", "wording"]
    with pytest.raises(ClaimlabError, match="something other than a saved model"):
        trained.save(tmp_path)
