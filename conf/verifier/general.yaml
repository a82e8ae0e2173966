defaults: [none, _self_]
model: general
temperature: 1.15
nei_temperature: 2.67
characters: 900
parts_sources: true
rules: true
finds_deciding: true
multilingual: false
lora_alpha: 32
dropout: false
