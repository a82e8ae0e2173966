defaults: [words_embedding, _self_]
characters: true
embedding: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
