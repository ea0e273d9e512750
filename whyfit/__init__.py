"""Train a model on a table and find out why it is not better."""
