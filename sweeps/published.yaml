# @package _global_
# Do the published figures hold? With evidence.archive=, the NLI rows run too.
defaults:
  - override /experiment: published
hydra:
  sweeper:
    params:
      published: tfidf,frozen,tfidf_frozen,fine_tuned,blend,biases${if_set:${evidence.archive},",nli_stacked,nli_half,nli_one,nli_two",""}
