# @package _global_
# The published verification recipe: nothing frozen, shuffled batches, fp32.
defaults:
  - override /evidence: subject
  - override /fusion: none
encoder: {freeze_embeddings: false, group_by_length: false}
trainer: {precision: 32-true}
nli: {model: cross-encoder/nli-deberta-v3-base, sentences: 6}
