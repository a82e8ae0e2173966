# @package _global_
# The token limit, schedule and weight decay were not published: they are guesses.
defaults:
  - override /task: checkworthy
  - override /encoder: xlm_roberta_large
  - override /linear: none
  - override /voters: [gpt35, gpt4, gemini, llama3, mistral]
  - override /vote: f1_weighted
encoder: {class_weights: false, freeze_embeddings: false, group_by_length: false}
optimizer: {lr: 3.0e-5, weight_decay: 0.0, schedule: linear, warmup: 0.0}
blend: {bias: false}
data: {n_folds: 10}
trainer: {max_epochs: 5, val_check_interval: 500}
checkpoint: {keep: best_loss}
