defaults: [auto, _self_]
rule: inclusive
