defaults: [minilm, _self_]
model: cross-encoder/nli-deberta-v3-base
