# @package _global_
# For a few dozen labels. With evidence it corrects a built-in model, and without it fits a head on linear.embedding.
defaults:
  - override /encoder: none
  - override /linear: embedding
  - override /evidence: general
  - override /verifier: general
adapt: {base: general}
