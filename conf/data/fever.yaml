# FEVER's public claims, downloaded into the cache.
defaults: [files, _self_]
url: https://fever.ai/download/fever
train: train.jsonl
validation: shared_task_dev.jsonl
