defaults: [general, _self_]
model: general-fast
temperature: 0.89
nei_temperature: 1.89
sentences: 3
characters: 500
passes_below: 0.5
