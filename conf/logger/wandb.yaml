kind: wandb
project: null  # WANDB_PROJECT, or claimlab
entity: null
group: null  # the sweep's folder name
name: null
tags: []
mode: auto  # online with a login, otherwise offline
log_model: true
