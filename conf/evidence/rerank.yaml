defaults: [bm25, _self_]
reranker: cross-encoder/ms-marco-MiniLM-L6-v2
