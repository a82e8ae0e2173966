model: null
weight: 0.7  # the reader's share on claims with evidence
int8: false
sentences: 2
max_tokens: 128
max_epochs: 1
batch_size: 16
class_weights: true
freeze_embeddings: true
group_by_length: true
packed: true
pooling: auto
prefix: ""
freeze_layers: 0
head_only: false
dropout: true
focal_gamma: 0.0
label_smoothing: 0.0
lora_rank: 0
lora_alpha: 16
lora_dropout: 0.0
module: null
loss: null
optimizer: {name: adamw, lr: 5.0e-5, weight_decay: 0.01, schedule: one_cycle, warmup: 0.1, scheduler: null, layer_decay: 1.0}
