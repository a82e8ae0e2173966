# @package _global_
defaults:
  - override /logger: csv

encoder:
  module: {_target_: my_training.HumbleClassifier, humility: 0.1}
optimizer: {layer_decay: 0.9}
callbacks:
  gradient_norm: {_target_: my_training.GradientNorm}
scorers:
  cues: {_target_: my_scorer.CueWords, smoothing: 1.0, weight: 0.2}
