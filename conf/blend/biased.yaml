defaults: [weighted, _self_]
bias: true
