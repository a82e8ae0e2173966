model: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 48
batch_size: 32
class_weights: true
freeze_embeddings: true
group_by_length: true
packed: true
pooling: auto  # a trained head where it fits the labels, else mean; or mean, first, last, model
prefix: ""  # as "query:" for E5
freeze_layers: 0
head_only: false
int8: false  # for frozen layers, and under LoRA, while it trains
dropout: true
focal_gamma: 0.0
label_smoothing: 0.0
lora_rank: 0
lora_alpha: 16
lora_dropout: 0.0
module: null  # {_target_: a subclass of claimlab.ClaimClassifier}
loss: null  # {_target_: a class or function of logits and targets}
