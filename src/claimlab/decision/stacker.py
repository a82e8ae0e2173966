"""A small logistic model that corrects the blend on claims with evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from claimlab.records import Claims, Floats, Ints, Mask, Scores, softmax

# Pulls the correction towards zero, so that with few rows the stacker leaves the blend as it is.
PENALTY = 10.0


def stacker_features(scores: Mapping[str, Scores], claims: Claims) -> Floats:
    """For covered claims: every scorer's logits, the NLI probabilities, and the best sentence's relevance."""
    covered = claims.covered
    logs = [scores[name].log()[covered] for name in sorted(scores)]
    best = [[found[0].relevance, *(found[0].stance or (0, 0, 0))] for found in claims.found if found]
    centred = [values - values.mean(axis=1, keepdims=True) for values in logs]
    return np.hstack([*centred, scores["nli"].probabilities[covered], np.reshape(best, (-1, 4))])


def _design(features: Floats, mean: Floats, scale: Floats) -> Floats:
    """Standardised, with an unknown value at the mean, and a column of ones."""
    return np.column_stack([np.nan_to_num((features - mean) / scale), np.ones(len(features))])


def fit_stacker(features: Floats, base_logits: Floats, truth: Ints, row_weights: Floats) -> dict[str, Any]:
    from scipy.optimize import minimize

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
    return {"mean": mean.tolist(), "scale": scale.tolist(), "weights": fitted.tolist()}


def apply_stacker(stacker: Mapping[str, Any], base: Scores, features: Floats, covered: Mask, weight: float) -> Scores:
    probabilities = base.probabilities.copy()
    correction = _design(features, np.array(stacker["mean"]), np.array(stacker["scale"])) @ stacker["weights"]
    probabilities[covered] = softmax(base.log()[covered] + weight * correction)
    return base.with_probabilities(probabilities)
