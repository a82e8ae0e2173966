defaults: [none, _self_]
model: cross-encoder/nli-deberta-v3-base
int8: true
dropout: false
lora_rank: 16
lora_alpha: 32
freeze_layers: 7
optimizer: {lr: 4.0e-4}
