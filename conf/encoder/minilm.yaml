model: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 48
batch_size: 32
class_weights: true
freeze_embeddings: true
group_by_length: true
packed: true
