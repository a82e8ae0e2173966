train: null  # a file, or [a,b] to join several
validation: null  # replaces the folds
test: null
url: null
columns: {id: null, text: null, label: null, group: null, evidence: null}
encoding: null
n_folds: 5
split_seed: 0
max_skipped_share: 0.01
