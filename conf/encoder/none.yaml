defaults: [minilm, _self_]
model: null
