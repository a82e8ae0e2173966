name: adamw
lr: 5.0e-5
weight_decay: 0.01
schedule: one_cycle  # or linear, constant
warmup: 0.3
scheduler: null  # {_target_: a torch scheduler}, in place of schedule
layer_decay: 1.0
