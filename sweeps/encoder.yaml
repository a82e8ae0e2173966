# @package _global_
# Which encoder?
hydra:
  sweeper:
    params:
      encoder: minilm,minilm_l12,nli_minilm
