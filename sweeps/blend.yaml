# @package _global_
# How large a share should the encoder have? Trains once.
hydra:
  sweeper:
    params:
      blend.weight: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1.0
