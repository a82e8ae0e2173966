# @package _global_
# One model for several languages: data.train=[english.tsv,dutch.tsv,arabic.tsv]. Other runs can start from it with init=.
defaults:
  - override /task: checkworthy
  - override /encoder: multilingual_mpnet
  - override /linear: words_characters
encoder: {batch_size: 16, lora_rank: 16, lora_alpha: 32, freeze_layers: 4, int8: true, dropout: false}
trainer: {max_epochs: 1, gradient_clip_val: 1.0}
optimizer: {lr: 4.0e-4, schedule: linear, warmup: 0.1}
# Tweets on new topics get lower scores, so a threshold fitted on the training topics is too high.
blend: {weight: 0.7, threshold: 0.4}
