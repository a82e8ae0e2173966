"""A recipe that starts from another model takes that model's search and way of reading, wherever it gives none."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from claimlab.experiments.warm_start import EarlierModel
from claimlab.settings import Recipe, merged, validated
from claimlab.settings.built_in import DEFAULT, VERIFIERS, built_in_settings, choice


def _names_built_in(init: Any) -> bool:
    return init in VERIFIERS and not Path(init).exists()


def _inherited(values: Mapping[str, Any]) -> dict[str, Any]:
    init, model = values.get("init"), (values.get("verifier") or {}).get("model")
    if base := (values.get("adapt") or {}).get("base"):
        return built_in_settings(base)
    if _names_built_in(init):
        tune = choice("experiment", "tune")
        return merged(merged(tune, built_in_settings(str(init))), {"verifier": {"train": tune["verifier"]["train"]}})
    own = built_in_settings(model) if model in VERIFIERS else {}
    return merged(own, EarlierModel(init).settings()) if init and model else own


def recipe_of(values: Mapping[str, Any]) -> Recipe:
    values = merged(_inherited(values), values)
    return validated(Recipe, values | ({"init": None} if _names_built_in(values.get("init")) else {}))


def composed_recipe(values: Mapping[str, Any], overridden: Collection[str]) -> Recipe:
    """Hydra gives every key a value. Those that are `general`'s own, and were not `overridden`, count as not given."""
    inherited, given = _inherited(values), dict(values)
    for group, usual in built_in_settings(DEFAULT).items():
        untouched = {key for key in inherited.get(group, ()) if values[group].get(key) == usual.get(key)}
        if group not in overridden:
            given[group] = {
                key: value
                for key, value in values[group].items()
                if key not in untouched or f"{group}.{key}" in overridden
            }
    return recipe_of(merged(inherited, given))
