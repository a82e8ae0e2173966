# @package _global_
# Reads the archive: a fine-tuned reader and a frozen NLI model, stacked on the claim-only blend.
defaults:
  - override /encoder: nli_minilm
  - override /evidence: hybrid
  - override /reader: nli_minilm
encoder: {pooling: mean}
# It starts from a model that can already read, so its lower half is left as it is.
reader: {freeze_layers: 3, batch_size: 32, optimizer: {lr: 1.0e-4}}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
evidence: {candidates: 6, int8: true}
nli: {model: cross-encoder/nli-deberta-v3-base, int8: true}
