model: null
weight: 0.7  # the reader's share on claims with evidence
sentences: 2
max_tokens: 128
max_epochs: 1
batch_size: 16
class_weights: true
freeze_embeddings: true
group_by_length: true
packed: true
optimizer: {name: adamw, lr: 5.0e-5, weight_decay: 0.01, schedule: one_cycle, warmup: 0.1}
