name: verification
metric: macro_f1
positive: null
labels: null  # taken from the data
label_map: {}  # as in {"True": SUPPORTS, "False": REFUTES, Unproven: NEI}
