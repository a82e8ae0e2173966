method: stacked
weight: 1.0
