import gc
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from support import CLAIMS, PAGES, ROOT, fitted_scorers, metrics, run, start, trials, wait_until

import claimlab.cli.train  # noqa: F401  (registers the config's resolvers)
from claimlab.cli.overrides import rewrite
from claimlab.settings import Recipe

GRID = ["-m", "optimizer.lr=1e-3,3e-3,1e-2", "sweeps=blend", "logger=none", "out=sweep"]
CHOICES = [f"{path.parent.name}={path.stem}" for path in [*ROOT.glob("conf/*/*.yaml"), *ROOT.glob("sweeps/*.yaml")]]
NEEDED = ["evidence.archive=a.csv", *(f"++voters.v{n}.file=f" for n in range(3))]


def composed(*overrides):
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        values = OmegaConf.to_container(compose("train", list(overrides)), resolve=True)
    return Recipe(**{key: value for key, value in values.items() if key not in ("out", "cache", "logger")})


def statuses(sweep):
    return sorted(state["status"] for state in trials(sweep).values())


def test_the_configs_defaults_are_pythons():
    assert composed() == Recipe()


@pytest.mark.parametrize("choice", sorted(CHOICES))
def test_every_choice_composes_to_a_valid_recipe(choice):
    group, name = choice.split("=")
    teacher = ["distill.teacher=t"] if name == "distilled" else []
    needed = NEEDED[:1] if name == "adapt" else NEEDED
    recipe = composed(f"{group}=[{name}]" if group in ("voters", "scorers") else choice, *needed, *teacher)
    assert group != "voters" or name in recipe.voters


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_the_docs_commands_are_valid(page):
    from importlib import import_module

    from hydra.core.override_parser.overrides_parser import OverridesParser

    from claimlab.cli.options import parse

    text = page.read_text().replace("\\\n", " ")
    for script, command, rest in re.findall(r"^(?:python (train|predict)\.py|claimlab (\w+))(.*)$", text, re.MULTILINE):
        words = [word for word in shlex.split(rest, comments=True) if "=" in word]
        if (script or command) != "train":
            parse(import_module(f"claimlab.cli.{script or command}").Options, words)
            continue
        overrides = OverridesParser.create().parse_overrides(
            [rewrite(word, "-m" in rest.split(), {}) for word in words]
        )
        first = [
            f"{one.get_key_element()}={next(one.sweep_string_iterator())}"
            if one.is_sweep_override()
            else one.input_line
            for one in overrides
        ]
        if "--config-dir" not in rest:
            composed(*first)
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http)([^)#]+)", text))


def test_a_grid_trains_each_scorer_once(cli, tiny_arguments, tmp_path):
    out = cli("train", *tiny_arguments, *GRID).out
    assert (statuses("sweep"), len(fitted_scorers(tmp_path / "cache"))) == (["finished"] * 33, 4)
    best = max(metrics(folder)["score"] for folder in trials("sweep"))
    leader = next(line for line in out.splitlines() if line.startswith("optimizer.lr"))
    assert f" {best:.3f} [" in leader and "leader" in leader and "seed=" not in out
    assert "Selection-corrected" in out and out.startswith(cli("compare", "sweep").out)
    assert "Score against blend.weight" in (tmp_path / "sweep/report.html").read_text()


def test_parallel_trials_share_scorers(tiny_arguments, tmp_path):
    run("train.py", *tiny_arguments, *GRID, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", cwd=tmp_path)
    fits = [facts for folder in trials(tmp_path / "sweep") for facts in metrics(folder)["fits"].values()]
    assert (len(fits), sum(not facts["from_cache"] for facts in fits)) == (66, 4)


def test_submitit_runs_the_trials(tmp_path):
    cheap = [f"data.train={CLAIMS}", "encoder=none", "linear=words_characters", "logger=none", "out=a b"]
    out, _ = run("train.py", "-m", *cheap, "linear.C=1,2", "hydra/launcher=submitit_local", cwd=tmp_path)
    assert statuses(tmp_path / "a b") == ["finished"] * 2
    assert "linear.C=2" in out


def test_two_processes_run_each_trial_once(tiny_arguments, tmp_path):
    ddp = [
        "trainer.accelerator=cpu",
        "trainer.devices=2",
        "trainer.strategy=ddp",
        "trainer.max_epochs=1",
        "blend.weight=0.2,0.8",
    ]
    _, err = run("train.py", "-m", *tiny_arguments, *ddp, "logger=none", "out=sweep", cwd=tmp_path)
    assert re.findall(r"Trial (\d)", err) == ["1", "2"]
    assert statuses(tmp_path / "sweep") == ["finished"] * 2


def test_failed_trials_are_listed_and_the_rest_go_on(cli, tiny_arguments):
    exploding = ["optimizer=sgd", "optimizer.lr=0.5", "optimizer.weight_decay=1e30,-1,0.0"]
    board, failures = cli("train", "-m", *tiny_arguments, *exploding, "logger=none", "out=sweep").out.split("Failed")
    assert statuses("sweep") == ["failed", "failed", "finished"]
    assert "NaN" in failures and "weight_decay=-1" in failures
    [finished] = [folder for folder, state in trials("sweep").items() if state["status"] == "finished"]
    [row] = [line for line in board.splitlines() if finished.name in line]
    assert " leader " in row and f"{metrics(finished)['score']:.3f} [" in row


def test_a_killed_sweep_does_only_what_is_left(cli, tiny_arguments, tmp_path):
    arguments = ["-m", *tiny_arguments, "seed=0,1,2,3", "trainer.max_epochs=10", "logger=none"]
    process = start("train.py", *arguments, "out=killed", cwd=tmp_path)
    wait_until(lambda: statuses(tmp_path / "killed").count("finished") >= 2, process)
    process.kill()
    process.communicate()
    done = {folder: metrics(folder) for folder, state in trials("killed").items() if state["status"] == "finished"}
    assert len(done) < 4
    cli("train", *arguments, "out=killed")
    cli("train", *arguments, "out=whole", "cache=other")
    assert all(metrics(folder) == figures for folder, figures in done.items())
    resumed, whole = ({f.name: (f / "held_out.csv").read_text() for f in trials(name)} for name in ("killed", "whole"))
    assert (len(resumed), resumed) == (4, whole)


def test_optuna_survives_failures_and_a_rerun_finishes_the_budget(cli, tiny_arguments, tmp_path):
    search = ["-m", "sweeps=optuna", *tiny_arguments, "encoder.max_tokens=choice(24,9000)", "logger=none", "out=sweep"]
    cli("train", *search, "hydra.sweeper.n_trials=4")
    first = {folder: metrics(folder) for folder, state in trials("sweep").items() if state["status"] == "finished"}
    cli("train", *search, "hydra.sweeper.n_trials=8")
    assert len(trials("sweep")) == 8 and {"failed", "finished"} == set(statuses("sweep"))
    assert first and all(metrics(folder) == figures for folder, figures in first.items())
    best = yaml.safe_load((tmp_path / "sweep/.hydra/optimization_results.yaml").read_text())["best_value"]
    assert best == max(metrics(path.parent)["score"] for path in tmp_path.glob("sweep/*/metrics.json"))


def test_no_model_outlives_its_trial(cli, tiny_arguments):
    from claimlab.networks.text_model import TextModel

    def models_alive():
        return sum(type(thing) is TextModel for thing in gc.get_objects())

    cli("train", "-m", *tiny_arguments, "seed=10,11", "logger=none")
    models, memory = models_alive(), psutil.Process().memory_info().rss
    cli("train", "-m", *tiny_arguments, "seed=range(10)", "logger=none")
    assert models_alive() <= models
    assert psutil.Process().memory_info().rss - memory < 60e6


def test_the_fusion_and_published_sweeps(cli, tiny_models, tmp_path):
    common = [f"data.train={CLAIMS}", f"nli.model={tiny_models['nli']}", "cache=cache", "logger=none", "-m"]
    cheap = [*common, "encoder=none", "linear=words_characters", f"evidence.archive={PAGES}"]
    cli("train", *cheap, "sweeps=fusion", "out=fusion")
    assert (statuses("fusion"), len(fitted_scorers("cache"))) == (["finished"] * 5, 1)
    unfused = next(f for f, state in trials("fusion").items() if state["settings"]["fusion.weight"] == 0)
    assert metrics(unfused)["score"] == metrics(unfused)["scorers"]["linear"]["score"]
    models = [f"encoder.model={tiny_models['encoder']}", f"linear.embedding={tiny_models['encoder']}"]
    for archive, rows in (("null", 6), (PAGES, 10)):
        cli("train", *common, *models, "sweeps=published", f"evidence.archive={archive}", f"out=published{rows}")
        assert statuses(f"published{rows}") == ["finished"] * rows


def wandb_runs(folder):
    """Each offline run's records, read back with W&B's own tool."""
    tool = [Path(sys.executable).with_name("wandb"), "leet", "inspect", "--json"]
    outputs = (subprocess.check_output([*tool, file], text=True) for file in Path(folder).rglob("*.wandb"))
    return [[json.loads(line) for line in output.splitlines()] for output in outputs]


def records(run_records, kind):
    return [record[kind] for record in run_records if kind in record]


def test_each_trial_is_its_own_wandb_run(tiny_arguments, tmp_path, monkeypatch):
    for name in ("WANDB_MODE", "WANDB_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    no_login = {"NETRC": str(tmp_path / "none")}
    sweep = ["-m", "encoder.max_tokens=24,32,500", "out=group"]
    run("train.py", *tiny_arguments, *sweep, cwd=tmp_path, env=no_login, stdin=subprocess.DEVNULL)
    runs = wandb_runs(tmp_path / "group/wandb")
    starts = [records(one, "run")[0] for one in runs]
    assert (len({one["run_id"] for one in starts}), {one["run_group"] for one in starts}) == (3, {"group"})
    assert sorted(records(one, "exit")[0].get("exit_code", 0) for one in runs) == [0, 0, 1]
    for one, begun in zip(runs, starts, strict=True):
        config = begun["config"]["update"]
        assert config["optimizer_lr"] == config["optimizer.lr"]
        if config["encoder.max_tokens"] != 500:
            logged = {key: value for record in records(one, "history") for key, value in record["item"].items()}
            assert logged["score"] == metrics(tmp_path / "group" / begun["display_name"])["score"]
            assert {"encoder/fold0/train_loss", "confusion_matrix_table.nrows"} <= set(logged)
            assert "worst_errors.nrows" not in logged
            assert "model" not in {artifact["type"] for artifact in records(one, "artifact")}


@pytest.mark.parametrize("name", ["grid", "bayes"])
def test_an_agents_arguments_compose_to_the_right_types(name, cli, tiny_arguments):
    sweep = yaml.safe_load((ROOT / f"sweeps/wandb/{name}.yaml").read_text())
    assert sweep["command"][-1] == "${args_no_hyphens}"
    values = {
        key: rule.get("values", [rule.get("min")])[0]
        for key, rule in sweep["parameters"].items()
        if "value" not in rule
    }
    cli("train", *tiny_arguments, *(f"{key}={value}" for key, value in values.items()), "logger=none", "out=runs/one")
    [state] = trials("runs").values()
    assert {key: state["settings"][key] for key in values} == values
    assert 0 < metrics("runs/one")[sweep["metric"]["name"]] <= 1
