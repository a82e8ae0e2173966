defaults: [minilm, _self_]
model: FacebookAI/roberta-base
