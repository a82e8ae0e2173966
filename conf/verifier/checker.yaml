# For a published checker, named as verifier.model= or, at prediction, as ckpt=.
defaults: [none, _self_]
characters: 1100
rules: true
finds_deciding: true
same_topic: 0.55
