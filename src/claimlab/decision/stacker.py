"""A small logistic model that corrects the blend on claims with evidence."""

from collections.abc import Mapping

import numpy as np

from claimlab.records import Claims, Floats, Ints, Scores, softmax

# Pulls the correction towards zero, so that with few rows the stacker leaves the blend as it is.
PENALTY = 10.0


def stacker_features(scores: Mapping[str, Scores], claims: Claims) -> Floats:
    """For covered claims: every scorer's logits, the NLI probabilities, and the best sentence's relevance."""
    covered = claims.covered
    logs = [scores[name].log()[covered] for name in sorted(scores)]
    best = [[found[0].relevance, *(found[0].stance or (0, 0, 0))] for found in claims.found if found]
    centred = [values - values.mean(axis=1, keepdims=True) for values in logs]
    return np.hstack([*centred, scores["nli"].probabilities[covered], np.reshape(best, (-1, 4))])


def fit_stacker(features: Floats, base_logits: Floats, truth: Ints, row_weights: Floats) -> Floats:
    """Weights for the features, with the intercepts as the last row."""
    from scipy.optimize import minimize

    mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    design = np.column_stack([(features - mean) / scale, np.ones(len(features))])
    targets, shape = np.eye(base_logits.shape[1])[truth], (design.shape[1], base_logits.shape[1])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        probabilities = softmax(base_logits + design @ flat.reshape(shape))
        loss = -row_weights @ np.log(np.maximum((probabilities * targets).sum(axis=1), 1e-300))
        gradient = design.T @ ((probabilities - targets) * row_weights[:, None])
        return loss + PENALTY / 2 * flat @ flat, gradient.ravel() + PENALTY * flat

    fitted = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)
    weights = fitted[:-1] / scale[:, None]
    return np.vstack([weights, fitted[-1] - mean @ weights])


def apply_stacker(weights: Floats, base: Scores, scores: Mapping[str, Scores], claims: Claims) -> Scores:
    probabilities, covered = base.probabilities.copy(), claims.covered
    probabilities[covered] = softmax(
        base.log()[covered] + stacker_features(scores, claims) @ weights[:-1] + weights[-1]
    )
    return base.with_probabilities(probabilities)
