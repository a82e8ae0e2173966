defaults: [minilm, _self_]
model: sentence-transformers/all-MiniLM-L12-v2
