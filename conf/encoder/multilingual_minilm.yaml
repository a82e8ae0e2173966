defaults: [minilm, _self_]
model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
max_tokens: 96
