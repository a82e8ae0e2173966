# @package _global_
defaults:
  - override /task: checkworthy
  - override /encoder: multilingual_minilm
  - override /linear: words_characters
encoder: {batch_size: 16}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
blend: {weight: 0.5}
