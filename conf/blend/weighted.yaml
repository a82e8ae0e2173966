weight: 0.7  # the encoder's share
# With two labels the bias is the decision threshold, which F1 of one label needs.
bias: ${if_set:${task.positive},true,false}
