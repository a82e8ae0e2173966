defaults: [general, _self_]
sentences: 3
characters: 500
