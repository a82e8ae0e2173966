method: evidence
weight: 1.0
