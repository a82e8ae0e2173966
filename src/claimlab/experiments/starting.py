"""A recipe that starts from another model takes that model's search and way of reading, wherever it gives none."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from claimlab.experiments.warm_start import EarlierModel
from claimlab.settings import Recipe, merged, validated
from claimlab.settings.built_in import DEFAULT, VERIFIERS, built_in_settings, choice

# At the rate that suits labelled rows, generated pairs alone make a verifier much worse on real claims.
LR_WITH_NO_LABELS = 5e-5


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


def _has_no_labels(values: Mapping[str, Any]) -> bool:
    data, evidence, verifier = (values.get(group) or {} for group in ("data", "evidence", "verifier"))
    return bool(verifier.get("model") and evidence.get("archive") and not (data.get("train") or data.get("sets")))


def recipe_of(values: Mapping[str, Any]) -> Recipe:
    inherited = _inherited(values)
    if _has_no_labels(merged(inherited, values)):
        inherited = merged(inherited, {"optimizer": {"lr": LR_WITH_NO_LABELS}})
    values = merged(inherited, values)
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
    whole = merged(inherited, given)
    if _has_no_labels(whole) and "optimizer.lr" not in overridden:
        # The rate that `experiment=tune` has for labelled rows counts as not given, too.
        usual_lr = ("lr", choice("experiment", "tune")["optimizer"]["lr"])
        whole["optimizer"] = dict(item for item in whole["optimizer"].items() if item != usual_lr)
    return recipe_of(whole)
