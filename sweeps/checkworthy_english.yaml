# @package _global_
# Does a second encoder help, and where should the threshold lie? Trains each encoder once.
defaults:
  - override /experiment: checkworthy_english
  - override /scorers: [nli_deberta]
hydra:
  sweeper:
    params:
      scorers.nli_deberta.weight: 0.0,0.4,0.6,1.0
      blend.threshold: 0.4,0.5,0.6,0.7
