defaults: [auto, _self_]
rule: f1_weighted
