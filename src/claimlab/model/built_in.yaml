# Models that need no training: public networks, and two biases, which `python -m benchmarks.domains fit` finds.
general:
  evidence: &evidence
    method: hybrid
    embedder: sentence-transformers/all-MiniLM-L6-v2
    reranker: cross-encoder/ms-marco-MiniLM-L6-v2
    candidates: 24
    top_k: 5
    filter_given: true
    int8: true
  reading: &reading
    model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
    biases: [3.1, 3.5]
    int8: true

# Fewer sentences are reranked and read, and none is read singly.
general-fast:
  evidence:
    <<: *evidence
    candidates: 8
  reading:
    <<: *reading
    sentences: 3
    singly: false
    biases: [3.5, 3.5]

general-multilingual:
  evidence:
    <<: *evidence
    embedder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    reranker: cross-encoder/mmarco-mMiniLMv2-L12-H384-v1
    candidates: 16
  reading:
    <<: *reading
    model: MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7
    multilingual: true
