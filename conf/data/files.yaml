train: null  # a file, or [a,b] to join several
weights: []  # for each of those files
sets: {}  # further files by name, each with its own settings
validation: null  # replaces the folds
test: null
url: null
columns: {id: null, text: null, label: null, group: null, evidence: null, question: null, spans: null}
encoding: null  # of every file, unless one of the next three says otherwise
train_encoding: null
validation_encoding: null
test_encoding: null
header: null  # false where the first row is a record
quotes: true
sheet: null
n_folds: 5
group_by: null  # or subject, evidence
split_seed: 0
max_skipped_share: 0.01
