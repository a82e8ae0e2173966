defaults: [auto, _self_]
rule: majority
