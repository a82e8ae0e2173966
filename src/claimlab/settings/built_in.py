"""The built-in models' settings, read from the config files that Hydra composes for training."""

from pathlib import Path
from typing import Any

import yaml

from claimlab.records import ClaimlabError
from claimlab.settings.base import merged

_PACKAGE = Path(__file__).resolve().parents[1]
_CHECKOUT = _PACKAGE.parents[1]
# A wheel carries conf/ and sweeps/ inside the package. In a checkout, the files being edited win.
ROOT = _CHECKOUT if _PACKAGE.parent.name == "src" and (_CHECKOUT / "conf/train.yaml").is_file() else _PACKAGE
DEFAULT, CHECKWORTHY = "general", "checkworthy"
# Each is a choice of that name in the groups `evidence` and `verifier`.
VERIFIERS = (DEFAULT, "general-fast", "general-multilingual")


def choice(group: str, name: str) -> dict[str, Any]:
    """One choice of a config group, over those that its `defaults` name."""
    files = {file.stem: file for file in sorted((ROOT / "conf" / group).glob("*.yaml"))}
    if name not in files:
        raise ClaimlabError(f"There is no {group}={name}. Choose from {', '.join(files)}.")
    own, values = yaml.safe_load(files[name].read_bytes()), dict[str, Any]()
    for earlier in own.pop("defaults", []):
        if isinstance(earlier, dict):  # As "override /encoder: none".
            [(other, chosen)] = [(key.rpartition("/")[2], value) for key, value in earlier.items()]
            values[other] = choice(other, chosen)
        elif earlier != "_self_":
            values = merged(values, choice(group, earlier))
    return merged(values, own)


def built_in_settings(name: str) -> dict[str, Any]:
    if name not in VERIFIERS:
        raise ClaimlabError(f"{name} is not a built-in model. Choose {' or '.join(VERIFIERS)}.")
    return {group: choice(group, name) for group in ("evidence", "verifier")}


def weights_of(model: str) -> str:
    """The folder of weights that the package ships under this name, or else the name. An existing path wins."""
    shipped = _PACKAGE / "weights" / model
    return (
        str(shipped) if model in VERIFIERS and shipped.is_dir() and not Path(model, "config.json").exists() else model
    )
