weight: 0.7  # the encoder's share
seeds: 1  # train each transformer so many times, and average their probabilities
learn: false  # fit every share, starting from the given ones
bias: auto  # on for the F1 of one label, where it is the decision threshold
threshold: null  # a fixed one, in place of the fitted one
