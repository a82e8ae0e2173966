# @package _global_
# How many rows are worth sending to the voters? The widest gate goes first, so the rest ask nothing.
hydra:
  sweeper:
    params:
      gate.confidence: 0.9,0.8,0.7,0.6,0.5
