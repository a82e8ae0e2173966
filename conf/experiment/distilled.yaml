# @package _global_
# One MiniLM taught by a finished run: distill.teacher=RUN.
defaults:
  - override /linear: none
distill:
  teacher: ???
optimizer: {lr: 1.0e-4, warmup: 0.1}
