# @package _global_
# Does another pooling, or slower learning in the lower layers, help?
hydra:
  sweeper:
    params:
      encoder.pooling: mean,first
      optimizer.layer_decay: 1.0,0.8
