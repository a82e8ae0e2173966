"""Hydra's side of training: compose the config, run or sweep, and print the outcome."""

import argparse
import os
import sys
from pathlib import Path

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from claimlab.cli.overrides import rewrite, unquoted
from claimlab.cli.streams import faults_in_one_line
from claimlab.cli.sweeping import SWEEP_NAME, collect_visited, new_sweep_name
from claimlab.records import ClaimlabError
from claimlab.settings.built_in import ROOT, VERIFIERS
from claimlab.storage import digest

_SHOWS_ONLY = ("-h", "--help", "--hydra-help", "-c", "--cfg", "-i", "--info")

OmegaConf.register_new_resolver("claimlab_root", lambda: str(ROOT), replace=True)
OmegaConf.register_new_resolver("data_folder", lambda: os.environ.get("CLAIMLAB_DATA", "../shared/data"), replace=True)
OmegaConf.register_new_resolver("if_set", lambda value, then, otherwise: then if value else otherwise, replace=True)


def _task(config: DictConfig) -> float:
    # Imported here so that --help and a mistyped key answer at once.
    from claimlab.cli.trial import run_trial

    # Hydra would print every override above an exception that reached it.
    with faults_in_one_line():
        return run_trial(config)


def _sweep_folder(arguments: list[str]) -> Path:
    if named := [word.partition("=")[2] for word in arguments if word.lstrip("+").startswith("out=")]:
        return Path(unquoted(named[-1])).expanduser()
    # Named by what was asked, so that the same command resumes.
    deciding = sorted(word for word in arguments if not word.startswith(("-", "hydra", "logger", "ask.", "cache=")))
    return Path("runs") / f"sweep-{digest(deciding)[:8]}"


def _config_folder(arguments: list[str]) -> tuple[Path | None, list[str]]:
    """Hydra's --config-dir, taken out so that it can stand anywhere among the overrides."""
    parser = argparse.ArgumentParser("claimlab train", add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd", type=Path)
    known, rest = parser.parse_known_args(arguments)
    if known.config_dir and not known.config_dir.expanduser().is_dir():
        raise ClaimlabError(f"--config-dir {known.config_dir} is not a folder.")
    return known.config_dir and known.config_dir.expanduser().absolute(), rest


def _with_implied_groups(arguments: list[str]) -> list[str]:
    """To start from a built-in model is to tune it, and to read with one is to search as it does."""
    given, groups = dict(word.lstrip("+").partition("=")[::2] for word in arguments), []
    starts = given.get("init", "").split(",")
    if "experiment" not in given and all(name in VERIFIERS and not Path(name).exists() for name in starts):
        groups.append("experiment=tune")
    if "evidence" not in given and given.get("reader") in VERIFIERS:
        groups.append(f"evidence={given['reader']}")
    # Hydra takes its overrides as one run of words, which no flag may interrupt.
    first = next((at for at, word in enumerate(arguments) if "=" in word and not word.startswith("-")), 0)
    return [*arguments[:first], *groups, *arguments[first:]]


def main(arguments: list[str]) -> None:
    own_folder, arguments = _config_folder(arguments)
    arguments = _with_implied_groups(arguments)
    flagged = bool({"-m", "--multirun"} & set(arguments))
    sweeping = flagged or any(word.startswith(("sweeps=", "hydra.mode=MULTIRUN")) for word in arguments)
    sweeping &= not any(word.partition("=")[0] in _SHOWS_ONLY for word in arguments)
    folder = _sweep_folder(arguments)
    name = new_sweep_name()
    if sweeping:
        if (folder / "run.json").exists():
            raise ClaimlabError(f"{folder} holds a single run. Choose another out= for the sweep.")
        kept = [word for word in arguments if word not in ("-m", "--multirun") and not word.startswith("out=")]
        arguments = ["-m", f"out={folder}", f"+hydra.job.env_set.{SWEEP_NAME}={name}", *kept]
    choices: dict[str, list[str]] = {}
    for root in filter(None, (ROOT / "conf", own_folder)):
        for path in root.glob("*/*.yaml"):
            choices.setdefault(path.parent.name, []).append(path.stem)
    flags = [f"--config-dir={own_folder}"] if own_folder else []
    sys.argv[1:] = flags + [rewrite(word, sweeping, choices) for word in arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and they are worded below.
    try:
        hydra.main(str(ROOT / "conf"), "train", version_base="1.3")(_task)()
    except (HydraException, OmegaConfBaseException) as error:
        said = str(error).split("\nConfig search path")[0].split("\nTo append")[0].split("\nSee http")[0]
        raise ClaimlabError(f"{' '.join(said.split()).rstrip('.')}. `--help` lists the groups and keys.") from None
    if sweeping:
        from claimlab.cli.compare import show_leaderboard
        from claimlab.experiments.comparison import compare

        show_leaderboard(compare(collect_visited(folder, name)), folder / "report.html")
