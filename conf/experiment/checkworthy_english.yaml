# @package _global_
defaults:
  - override /task: checkworthy
  - override /encoder: nli_minilm
  - override /linear: words_characters
data: {n_folds: 10}
encoder: {max_tokens: 96}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
blend: {weight: 0.8}
