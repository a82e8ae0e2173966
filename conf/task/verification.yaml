name: verification
metric: macro_f1
positive: null
labels: null  # taken from the data
