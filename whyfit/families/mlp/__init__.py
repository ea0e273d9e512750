"""Neural networks. Only `engine` imports PyTorch, so a stored network predicts without it."""
