defaults: [none, _self_]
model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb
same_topic: 0.55
characters: 900
parts_sources: true
rules: true
finds_deciding: true
multilingual: false
lora_alpha: 32
dropout: false
