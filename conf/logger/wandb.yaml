kind: wandb
project: null  # WANDB_PROJECT, or claimlab
entity: null
group: null  # the sweep's folder name
name: null
tags: []
mode: auto  # as W&B's own settings say; offline without a login
log_model: true
log_texts: true  # false sends no claim, and no model
log_archive: false  # true sends cited sentences, and the index inside the model
