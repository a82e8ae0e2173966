defaults: [words_embedding, _self_]
words: false
