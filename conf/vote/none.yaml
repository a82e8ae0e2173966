defaults: [auto, _self_]
rule: none
