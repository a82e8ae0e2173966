# @package _global_
# Which learning rate?
hydra:
  sweeper:
    params:
      optimizer.lr: 2e-5,5e-5,1e-4
