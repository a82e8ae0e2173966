defaults: [none, _self_]
model: general
sentences: 5
max_tokens: 320
int8: true
lora_rank: 16
freeze_layers: 6
optimizer: {lr: 2.0e-4}
