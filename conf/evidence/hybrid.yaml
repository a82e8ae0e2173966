defaults: [rerank, _self_]
method: hybrid
candidates: 12
