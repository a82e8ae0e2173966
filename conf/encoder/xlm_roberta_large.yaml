defaults: [minilm, _self_]
model: FacebookAI/xlm-roberta-large
max_tokens: 128
batch_size: 16
