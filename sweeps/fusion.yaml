# @package _global_
# How should NLI scores join the blend? Reruns no model. A weight of 0 is no fusion.
hydra:
  sweeper:
    params:
      fusion: "{method:weighted,weight:0.0},{method:weighted,weight:0.5},{method:weighted,weight:1.0},{method:weighted,weight:2.0},{method:stacker,weight:1.0}"
