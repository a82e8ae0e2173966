"""One composed config: to objects, through training, to the terminal."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from claimlab import plugins
from claimlab.cache import Cache
from claimlab.cli.options import find_own_modules
from claimlab.cli.streams import log_to_stderr
from claimlab.cli.sweeping import visit
from claimlab.experiments.fingerprint import run_name
from claimlab.experiments.run_folder import REPORT, Run
from claimlab.experiments.starting import composed_recipe
from claimlab.model.built_in import WORTHY_EXAMPLES
from claimlab.networks.memory import release_trained
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.tables import result_tables
from claimlab.reports.terminal import print_tables
from claimlab.reports.tracker import LoggerSettings
from claimlab.scorers import registry
from claimlab.settings import Recipe, flattened, merged, validated
from claimlab.storage import digest, is_disk_full
from claimlab.training import train_run

DEMO = Path(__file__).resolve().parents[1] / "demo"
# What an optimising sweeper is told of a failed trial. NaN would end its study.
FAILED = -1.0


def with_demo(values: dict[str, Any]) -> dict[str, Any]:
    learns_from_archive = values["verifier"]["train"] != "none" and values["evidence"]["archive"]
    if values["data"]["train"] or values["data"]["sets"] or learns_from_archive:
        return values
    log.info("No data.train= was given, so this is the demo. Its data is model-written.")
    if values["task"]["name"] == "checkworthy":
        return merged(values, {"data": {"train": str(WORTHY_EXAMPLES)}})
    data = {"train": str(DEMO / "claims.csv"), "test": values["data"]["test"] or str(DEMO / "test.csv")}
    return merged(
        values, {"data": data, "evidence": {"archive": values["evidence"]["archive"] or str(DEMO / "pages.csv")}}
    )


def _recipe(values: dict[str, Any]) -> Recipe:
    return composed_recipe(values, {word.lstrip("+").partition("=")[0] for word in HydraConfig.get().overrides.task})


def run_trial(config: DictConfig) -> float:
    log_to_stderr()
    find_own_modules()
    values: Any = OmegaConf.to_container(config, resolve=True)
    out, cache = values.pop("out"), Cache(values.pop("cache"))
    logger = validated(LoggerSettings, values.pop("logger"), "logger")
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        return _sweep_trial(with_demo(values), Path(out), cache, logger)
    recipe = _recipe(with_demo(values))
    run = train_run(recipe, Path(out or f"runs/{run_name(recipe)}"), cache, logger)
    print_tables(result_tables(run.metrics, "Held out"))
    print(f"\nReport: {run.folder / REPORT}\nPredict with:\n  {_predict_command(run, recipe)}")
    return run.metrics["score"]


def _predict_command(run: Run, recipe: Recipe) -> str:
    """Started the way that this process was, so that it runs as pasted."""
    started, data = Path(sys.argv[0]), recipe.data
    if started.name == "train.py":
        program, name, words = sys.executable, "python", [str(started.with_name("predict.py"))]
    else:
        program, name, words = sys.argv[0], started.name, ["predict"]
    if (on_path := shutil.which(name)) and Path(on_path).parent == Path(program).parent:
        program = name
    what = [f"input={data.test}", "output=predictions.csv"] if data.test else ["text=Paris is not in France."]
    if recipe.verifier.model and run.task.has_stances and not (recipe.evidence.archive or data.test):
        what.insert(0, f"evidence.archive={DEMO / 'pages.csv'}")
    if data.test:
        test = data.for_file("test")
        layout = flattened(test.model_dump(include={"encoding", "header", "quotes", "sheet"}, exclude_defaults=True))
        layout |= {
            f"columns.{role}": name for role in ("id", "text") if (name := getattr(test.columns, role) or "").isdigit()
        }
        what += [f"data.{key}={value}" for key, value in layout.items()]
    for name, entry in recipe.scorers.items():
        if (
            entry
            and plugins.TARGET in entry.own
            and not registry.name_of(registry.with_defaults(plugins.resolve(name, entry.own)))
        ):
            what.append(f"scorers.{name}._target_={entry.own[plugins.TARGET]}")
    return shlex.join([program, *words, f"ckpt={run.folder}", *what])


def _sweep_trial(values: dict[str, Any], sweep: Path, cache: Cache, logger: LoggerSettings) -> float:
    number = HydraConfig.get().job.num + 1
    try:
        try:
            recipe = _recipe(values)
            name = run_name(recipe)
        except ClaimlabError as error:
            Run(visit(sweep, digest(values)[:10])).record("failed", settings=flattened(values), error=str(error))
            raise
        run = train_run(recipe, visit(sweep, name), cache, logger, sweep)
    except Exception as error:
        if is_disk_full(error):
            raise
        log.warning("Trial %d failed: %s", number, error, exc_info=not isinstance(error, ClaimlabError))
        return FAILED
    finally:
        release_trained()
    log.info("Trial %d (%s): %.4f", number, run.folder.name, run.metrics["score"])
    return run.metrics["score"]
