method: none
weight: 1.0
