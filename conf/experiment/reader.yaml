# @package _global_
# Reads the archive: a fine-tuned reader and a frozen NLI model, stacked on the claim-only blend.
defaults:
  - override /encoder: nli_minilm
  - override /evidence: hybrid
  - override /reader: nli_minilm
encoder: {pooling: mean}
reader: {pooling: mean}
trainer: {max_epochs: 2}
optimizer: {warmup: 0.1}
evidence: {int8: true}
nli: {model: cross-encoder/nli-deberta-v3-base, int8: true}
