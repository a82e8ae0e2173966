# @package _global_
defaults:
  - override /task: checkworthy
  - override /encoder: roberta
  - override /linear: words_characters
data: {n_folds: 10}
encoder: {max_tokens: 96}
trainer: {max_epochs: 1}
optimizer: {lr: 2.0e-5, warmup: 0.1}
# On later debates a threshold fitted on the training debates is too high.
blend: {weight: 0.8, threshold: 0.5}
