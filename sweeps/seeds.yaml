# @package _global_
# How much of a score is the seed?
hydra:
  sweeper:
    params:
      seed: 0,1,2
