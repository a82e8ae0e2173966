rule: auto
k: 4
classifier: true
