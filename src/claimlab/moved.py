"""Keeps modules importable under the names that earlier releases gave them."""

from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_TO_NETWORKS = (
    "engines",
    "memory",
    "network",
    "onnx_export",
    "packed",
    "pretrained",
    "runtime",
    "text_model",
    "tokens",
)
# Each old module, and the modules that now have its names. One with none was a package.
MOVED = {
    "pipeline": [],
    "pipeline.fitting": ["experiments.fitting", "scorers.lineup"],
    "pipeline.run_folder": ["experiments.run_folder", "experiments.fingerprint"],
    "pipeline.dataset": ["data.dataset"],
    "pipeline.export": ["model.onnx"],
    **{f"pipeline.{name}": [f"experiments.{name}"] for name in ("comparison", "distill", "evaluation", "experiment")},
    **{f"pipeline.{name}": [f"model.{name}"] for name in ("article", "manifest", "model")},
    **{f"scorers.{name}": [f"networks.{name}"] for name in _TO_NETWORKS},
    "scorers.module": ["finetune.module", "finetune.optimizers"],
    "scorers.datamodule": ["finetune.datamodule"],
    "scorers.training": ["finetune.trainer"],
    "scorers.tfidf": ["data.tfidf"],
    "scorers.llm": [],
    **{f"scorers.llm.{name}": [f"voters.{name}"] for name in ("endpoint", "local", "panel", "prompt")},
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        if package != "claimlab" or old not in MOVED:
            return None
        return ModuleSpec(name, self, is_package=not MOVED[old])

    def exec_module(self, module: ModuleType) -> None:
        for new in MOVED[module.__name__.removeprefix("claimlab.")]:
            names = vars(import_module(f"claimlab.{new}"))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("__")})
