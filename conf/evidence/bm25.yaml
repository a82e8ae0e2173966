archive: null
encoding: null
method: bm25
top_k: 5
min_overlap: 0.65
reranker: null
candidates: 8
