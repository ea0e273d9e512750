"""From a table's columns to a model's features. All that is learned here comes from the training rows alone."""
