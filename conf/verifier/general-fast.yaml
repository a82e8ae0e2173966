defaults: [general, _self_]
model: general-fast
temperature: 0.94
nei_temperature: 1.59
sentences: 3
characters: 500
passes_below: 0.45
