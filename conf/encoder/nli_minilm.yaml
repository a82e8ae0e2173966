defaults: [minilm, _self_]
model: cross-encoder/nli-MiniLM2-L6-H768
