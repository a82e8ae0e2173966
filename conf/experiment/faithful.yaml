# @package _global_
# Where there is evidence, a frozen NLI model alone decides, so no training can teach it to prefer the wording.
# A linear model answers the rest.
defaults:
  - override /encoder: none
  - override /evidence: hybrid
  - override /fusion: evidence
nli: {model: cross-encoder/nli-deberta-v3-base, sentences: 1}
