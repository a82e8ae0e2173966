# @package _global_
# The best under the contest's rules: no model that saw FEVER, and evidence only where the archive has it.
defaults:
  - override /encoder: nli_minilm
refit: true
encoder: {pooling: mean}
blend: {bias: true}
trainer: {max_epochs: 2}
optimizer: {warmup: 0.1}
