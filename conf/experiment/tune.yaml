# @package _global_
# Fine-tunes `general` on labelled pairs or answers, or on pairs that it generates from evidence.archive.
defaults:
  - override /encoder: none
  - override /linear: none
  - override /fusion: none
  - override /evidence: general
  - override /verifier: general
data: {group_by: evidence}
verifier: {train: lora}
optimizer: {lr: 4.0e-4, schedule: linear, warmup: 0.1}
trainer: {max_epochs: 1, gradient_clip_val: 1.0}
checkpoint: {every_steps: 40}
gate: {calibrate: true}
