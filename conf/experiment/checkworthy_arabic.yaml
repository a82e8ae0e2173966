# @package _global_
defaults:
  - override /task: checkworthy
  - override /encoder: multilingual_minilm
  - override /linear: words_characters
encoder: {batch_size: 16}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
# Tweets on new topics get lower scores, so a threshold fitted on the training topics is too high.
blend: {weight: 0.5, threshold: 0.3}
