# Any other argument of Lightning's Trainer can be added: trainer.limit_train_batches=10
max_epochs: 3
max_steps: -1
accelerator: auto
devices: 1
precision: auto
accumulate_grad_batches: 1
gradient_clip_val: null
val_check_interval: null
