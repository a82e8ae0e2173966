# @package _global_
# Which vote rule? Asks no model again.
hydra:
  sweeper:
    params:
      vote: none,majority,inclusive,f1_weighted,auto
