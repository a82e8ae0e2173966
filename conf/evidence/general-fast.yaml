defaults: [general, _self_]
candidates: 8
