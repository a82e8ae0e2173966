# @package _global_
# The best under the contest's rules: no model that saw FEVER, and evidence only where the archive has it.
defaults:
  - override /encoder: nli_deberta
refit: true
encoder: {pooling: mean, freeze_layers: 3}
blend: {bias: true}
trainer: {max_epochs: 1}
optimizer: {warmup: 0.1}
