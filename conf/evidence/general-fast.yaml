defaults: [general, _self_]
reranker: null
