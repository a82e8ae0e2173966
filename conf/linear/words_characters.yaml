defaults: [words_embedding, _self_]
characters: true
embedding: null
