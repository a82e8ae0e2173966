words: true
characters: false
embedding: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 128
prefix: ""
C: 2.0
