method: stacker
weight: 1.0
