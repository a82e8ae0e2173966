# @package _global_
# Reads the archive: an NLI model, both fine-tuned and as it was, stacked on the claim-only blend of `best`.
defaults:
  - override /encoder: nli_deberta
  - override /evidence: hybrid
  - override /reader: nli_deberta
encoder: {pooling: mean, freeze_layers: 3}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
evidence: {candidates: 6, int8: true}
nli: {model: cross-encoder/nli-deberta-v3-base, int8: true, judges_given: true}
