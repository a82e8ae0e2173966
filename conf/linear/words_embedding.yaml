words: true
characters: false
embedding: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 128
C: 2.0
