# @package _global_
# Which learning rate, weight decay and blend weight, together?
# The study is seeded and kept in memory. A rerun replays it, finished trials answer from their folders, and only the
# rest of the budget is trained.
defaults:
  - override /hydra/sweeper: optuna
hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler: {seed: 0, n_startup_trials: 6}
    params:
      optimizer.lr: tag(log, interval(1e-5, 3e-4))
      optimizer.weight_decay: choice(0.0, 0.01, 0.1)
      blend.weight: range(0.4, 1.0, step=0.1)
