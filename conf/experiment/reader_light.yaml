# @package _global_
# `reader` with small networks in place of the two that it trains, for a lower score.
defaults:
  - override /encoder: nli_minilm
  - override /evidence: hybrid
  - override /reader: nli_minilm
encoder: {pooling: mean}
reader: {freeze_layers: 3, batch_size: 32, optimizer: {lr: 1.0e-4}}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
evidence: {candidates: 6, int8: true}
nli: {model: cross-encoder/nli-deberta-v3-base, int8: true, judges_given: true}
