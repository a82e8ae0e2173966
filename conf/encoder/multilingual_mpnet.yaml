defaults: [minilm, _self_]
model: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
max_tokens: 96
