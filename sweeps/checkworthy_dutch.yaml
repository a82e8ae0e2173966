# @package _global_
# Which frozen encoder, and where should the threshold lie? Give later tweets as data.validation.
defaults:
  - override /experiment: checkworthy_dutch
refit: false
hydra:
  sweeper:
    params:
      linear.embedding: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,sentence-transformers/paraphrase-multilingual-mpnet-base-v2
      blend.threshold: 0.3,0.4,0.5
