"""Which scorers a recipe has, and how each joins the decision."""

from collections.abc import Mapping
from typing import Any

from claimlab import plugins
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Task
from claimlab.scorers import registry
from claimlab.scorers.encoder import fine_tuned
from claimlab.scorers.knowledge import KnowledgeScorer
from claimlab.scorers.linear import LinearScorer
from claimlab.scorers.protocol import Scorer
from claimlab.scorers.verifier import Verifier
from claimlab.settings import AddedScorer, DecisionSettings, Recipe, Step, VerifierSettings


def scorers_of(recipe: Recipe, runtime: Runtime) -> dict[str, Scorer]:
    scorers: dict[str, Scorer] = {}
    if recipe.linear.enabled:
        scorers["linear"] = LinearScorer(recipe.linear, False, runtime)
    if recipe.fusion.method == "stacked":
        scorers["stacked"] = LinearScorer(recipe.linear, True, runtime)
    if recipe.encoder.model:
        scorers["encoder"] = fine_tuned("encoder", recipe.encoder, recipe, runtime)
    if recipe.reader.model:
        scorers["reader"] = fine_tuned("reader", recipe.reader, recipe, runtime)
    if recipe.verifier.model:
        scorers["verifier"] = Verifier.of_settings("verifier", recipe.verifier, recipe, runtime)
    if recipe.uses_nli:
        nli = VerifierSettings(**recipe.nli.model_dump(exclude={"judges_given"}), passage="singly")
        scorers["nli"] = Verifier.of_settings("nli", nli, recipe, runtime)
    if recipe.knowledge.voter:
        scorers["knowledge"] = KnowledgeScorer(recipe.knowledge.voter, runtime)
    return scorers | {name: _added(name, one, recipe, runtime) for name, one in recipe.scorers.items() if one}


def _added(name: str, entry: AddedScorer, recipe: Recipe, runtime: Runtime) -> Scorer:
    key, own = f"scorers.{name}", entry.own
    if plugins.TARGET in own:
        try:
            kind = registry.with_defaults(plugins.resolve(key, own))
        except ClaimlabError as error:
            raise ClaimlabError(str(error) if key in str(error) else f"{key}._target_: {error}") from None
        own = plugins.arguments(key, own)
    else:
        wanted = own.pop("type", "stored" if "file" in own else "encoder")
        if (found := registry.find(str(wanted))) is None:
            raise ClaimlabError(
                f"{key}.type={wanted} is neither built in nor an installed {registry.GROUP} entry point."
            )
        kind = found
    try:
        scorer = kind.from_settings(name, own, recipe, runtime)
    except TypeError as error:
        raise ClaimlabError(f"{key}: {kind.__name__} does not take these settings ({error}).") from error
    if scorer.reads_evidence and not recipe.has_evidence:
        raise ClaimlabError(f"{key} reads evidence, so it needs evidence.archive= or data.columns.evidence=.")
    return scorer


def _step(name: str, scorer: Scorer, weight: float, join: Any = "mean") -> Step:
    sentences = scorer.sentences if scorer.reads_evidence else 0
    return Step(scorer=name, weight=weight, join=join, reads_evidence=scorer.reads_evidence, sentences=sentences)


def added_steps(scorers: Mapping[str, Scorer], shares: Mapping[str, float | None], others: int) -> list[Step]:
    """Steps after which each scorer has its share of the blend. Those with none split the rest with the `others`."""
    blended = [name for name in shares if scorers[name].join == "mean"]
    left = 1 - sum(shares[name] or 0 for name in blended)
    equal = left / max(others + sum(shares[name] is None for name in blended), 1)
    steps, later = [], 0.0
    for name in reversed(list(shares)):
        scorer, given = scorers[name], shares[name]
        weight = 1.0 if given is None else given
        if name in blended:
            share = equal if given is None else given
            weight, later = min(share / max(1 - later, 1e-9), 1), later + share
        steps.append(_step(name, scorer, weight, scorer.join))
    return steps[::-1]


def decision_settings(recipe: Recipe, task: Task, scorers: Mapping[str, Scorer]) -> DecisionSettings:
    fusion = recipe.fusion
    weights = {
        "linear": 1.0,
        "stacked": min(fusion.weight, 1),
        "encoder": recipe.blend.weight,
        "knowledge": recipe.knowledge.weight,
        "reader": recipe.reader.weight,
        "verifier": recipe.verifier.weight,
    }
    steps = [
        _step(name, scorers[name], weight)
        for name, weight in weights.items()
        if name in scorers and name not in recipe.scorers
    ]
    steps += added_steps(scorers, {name: one.weight for name, one in recipe.scorers.items() if one}, len(steps))
    if "nli" in scorers:
        join = {"weighted": "product", "evidence": "mean"}.get(fusion.method, "feature")
        steps.append(_step("nli", scorers["nli"], min(fusion.weight, 1) if join == "mean" else fusion.weight, join))
    biased = task.metric == "f1" if recipe.blend.bias == "auto" else recipe.blend.bias
    was_searched = recipe.uses_nli and not recipe.data.columns.evidence
    return DecisionSettings(
        steps=steps,
        learn_weights=recipe.blend.learn,
        stacker_weight=fusion.weight if recipe.uses_nli and fusion.method == "stacker" else None,
        judge_of_given="nli" if recipe.nli.judges_given and was_searched and task.has_stances else None,
        fit_biases=biased,
        threshold=recipe.blend.threshold,
        voters=list(recipe.voters) if recipe.uses_voters else [],
        gate=recipe.gate,
        vote=recipe.vote,
    )
