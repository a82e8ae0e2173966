defaults: [bm25, _self_]
method: subject
