words: true
characters: false
form: false  # an English sentence's length, and cues such as amounts and the past tense
embedding: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 128
prefix: ""
C: 2.0
