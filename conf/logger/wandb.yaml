kind: wandb
project: null  # WANDB_PROJECT, or claimlab
entity: null
group: null  # the sweep's folder name
name: null
tags: []
mode: auto  # as W&B's own settings say; offline without a login
log_texts: false  # true sends the claims that it gets most wrong
log_model: false  # true sends the model, whose vocabulary and examples are made of the claims' words
log_archive: false  # true sends the sentences cited for those claims, and the index inside that model
