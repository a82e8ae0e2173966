method: weighted
weight: 1.0
