defaults: [none, _self_]
model: general
temperature: 1.19
nei_temperature: 1.89
characters: 900
parts_sources: true
rules: true
finds_deciding: true
multilingual: false
lora_alpha: 32
dropout: false
