"""A small logistic model that corrects the blend on claims with evidence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from claimlab.records import Claims, Floats, Ints, Mask, Scores, softmax
from claimlab.settings import Step

# Pulls the correction towards zero, so that with few rows the stacker leaves the blend as it is.
PENALTY = 10.0
SENTENCE_FEATURES = ("sentence/relevance", "sentence/entailment", "sentence/contradiction", "sentence/neutral")


def stacker_features(steps: Sequence[Step], scores: Mapping[str, Scores], claims: Claims) -> dict[str, Floats]:
    """By name, for covered claims: each scorer's logits, and what is known of the best sentence."""
    covered, features = claims.covered, {}
    for name in sorted(scores):
        logs = scores[name].log()[covered]
        for label, column in zip(scores[name].labels, (logs - logs.mean(axis=1, keepdims=True)).T, strict=True):
            features[f"{name}/logit/{label}"] = column
    # A scorer in the mean is in the logits that the stacker corrects. The others give their probabilities too.
    for name in (step.scorer for step in steps if step.join != "mean"):
        for label, column in zip(scores[name].labels, scores[name].probabilities[covered].T, strict=True):
            features[f"{name}/probability/{label}"] = column
    first = {
        row: one.stances[0] for part in scores.values() for row, one in enumerate(part.readings or ()) if one.stances
    }
    best = [[found[0].relevance, *first.get(row, (0, 0, 0))] for row, found in enumerate(claims.found) if found]
    return features | dict(zip(SENTENCE_FEATURES, np.reshape(best, (-1, len(SENTENCE_FEATURES))).T, strict=True))


def _design(features: Floats, mean: Floats, scale: Floats) -> Floats:
    """Standardised, with an unknown value at the mean, and a column of ones."""
    return np.column_stack([np.nan_to_num((features - mean) / scale), np.ones(len(features))])


def fit_stacker(named: Mapping[str, Floats], base_logits: Floats, truth: Ints, row_weights: Floats) -> dict[str, Any]:
    from scipy.optimize import minimize

    features = np.column_stack(list(named.values()))
    known = np.ma.masked_invalid(features)
    mean, scale = known.mean(axis=0).filled(0), np.maximum(known.std(axis=0).filled(1), 1e-3)
    design = _design(features, mean, scale)
    targets, shape = np.eye(base_logits.shape[1])[truth], (design.shape[1], base_logits.shape[1])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        probabilities = softmax(base_logits + design @ flat.reshape(shape))
        loss = -row_weights @ np.log(np.maximum((probabilities * targets).sum(axis=1), 1e-300))
        gradient = design.T @ ((probabilities - targets) * row_weights[:, None])
        return loss + PENALTY / 2 * flat @ flat, gradient.ravel() + PENALTY * flat

    fitted = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)
    return {"features": list(named), "mean": mean.tolist(), "scale": scale.tolist(), "weights": fitted.tolist()}


def apply_stacker(
    stacker: Mapping[str, Any], base: Scores, named: Mapping[str, Floats], covered: Mask, weight: float
) -> Scores:
    probabilities, features = base.probabilities.copy(), np.column_stack([named[name] for name in stacker["features"]])
    correction = _design(features, np.array(stacker["mean"]), np.array(stacker["scale"])) @ stacker["weights"]
    probabilities[covered] = softmax(base.log()[covered] + weight * correction)
    return base.with_probabilities(probabilities)
