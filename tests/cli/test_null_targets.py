"""`_target_=null` takes a part away, so that a sweep can compare a run with it and without it."""

import pytest
from support import trials

from claimlab import ClaimlabError
from claimlab.reports.tracker import LoggerSettings
from claimlab.settings import Recipe, validated

OFF = {"_target_": None, "its_argument": 3}


@pytest.mark.parametrize(
    "key",
    [
        "callbacks.mine",
        "scorers.mine",
        "encoder.loss",
        "encoder.module",
        "optimizer",
        "optimizer.scheduler",
        "optimizer.schedule",
        "reader.optimizer",
        "reader.optimizer.scheduler",
        "trainer.profiler",
    ],
)
def test_a_null_target_gives_the_recipe_that_never_named_the_part(key):
    values = OFF
    for part in reversed(key.split(".")):
        values = {part: values}
    assert validated(Recipe, values).model_dump() == Recipe().model_dump()


def test_a_section_keeps_its_own_keys_and_a_missing_target_is_still_told():
    assert validated(Recipe, {"optimizer": OFF | {"lr": 0.5}}).optimizer.lr == 0.5
    assert validated(LoggerSettings, OFF | {"kind": "csv"}) == LoggerSettings(kind="csv")
    with pytest.raises(ClaimlabError, match="name a class or function"):
        validated(Recipe, {"encoder": {"loss": {"its_argument": 3}}})


@pytest.mark.parametrize(
    ("key", "target", "argument"),
    [
        ("callbacks.rate", "lightning.pytorch.callbacks.Timer", "verbose=false"),
        ("encoder.loss", "torch.nn.CrossEntropyLoss", "label_smoothing=0.1"),
        ("optimizer", "torch.optim.RMSprop", "momentum=0.5"),
    ],
)
def test_a_sweep_tries_a_part_and_its_absence(cli, tiny_arguments, key, target, argument):
    swept = [f"{key}._target_={target},null", f"+{key}.{argument}"]
    said = cli("train", "-m", *tiny_arguments, *swept, "linear=none", "trainer.max_steps=1", "logger=none", "out=s")
    outcomes = {state["settings"].get(f"{key}._target_"): state["status"] for state in trials("s").values()}
    assert outcomes == {target: "finished", None: "finished"} and "Leaderboard" in said.out
