# @package _global_
# Makes the weights that the package ships as `general-fast`: a small network, taught by `general` on the same files.
defaults: [general, _self_]

verifier:
  model: MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33@262ae02f29173eec1c250f90804dc7edc677dcff
  sentences: 3
  characters: 500
  freeze_layers: 2
optimizer: {lr: 1.0e-3}
trainer: {max_epochs: 3}
distill: {teacher: general, weight: 0.7}
