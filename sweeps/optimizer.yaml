# @package _global_
# Which optimiser?
hydra:
  sweeper:
    params:
      optimizer: adamw,adam,sgd
