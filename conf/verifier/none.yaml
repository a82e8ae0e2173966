model: null
weight: 1.0  # its share on claims with evidence
int8: true
temperature: 1.0
nei_temperature: null  # replaces it where the verdict is NOT ENOUGH INFO
calibrate_on: []  # training files that fit the temperatures, and teach nothing else
passes_below: 0.0  # with train=none, a claim whose verdict has a lower probability goes on to general

# How it reads.
sentences: 5
max_tokens: 512
passage: source_order  # or best_first, singly
characters: null
parts_sources: false
rules: false
finds_deciding: false
same_topic: null
trusts_given: false
multilingual: true

# How it learns. These keys are those of `encoder`, and `optimizer` and `trainer` apply too.
train: none  # or head, lora, all
batch_size: 16
class_weights: false
freeze_embeddings: true
group_by_length: true
packed: true
pooling: auto
prefix: ""
freeze_layers: null  # the lower half with lora, and else none
head_only: false
dropout: true
focal_gamma: 0.0
label_smoothing: 0.0
lora_rank: 16
lora_alpha: 16
lora_dropout: 0.0
module: null
loss: null
