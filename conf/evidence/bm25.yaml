archive: null
encoding: null
method: bm25
top_k: 5
min_overlap: 0.65
reranker: null
candidates: 8
int8: false  # for the reranker and the embedder
# For evidence=hybrid:
embedder: sentence-transformers/all-MiniLM-L6-v2
embed: auto  # true embeds even a large archive whole, and false none
min_similarity: 0.3
filter_given: false  # whether that floor also drops evidence that came with the claim
second_hop: true  # has no effect; earlier configs have it
