defaults: [general, _self_]
reranker: null
candidates: 5
