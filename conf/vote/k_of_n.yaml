defaults: [auto, _self_]
rule: k_of_n
