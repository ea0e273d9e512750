"""Trains many networks as one stack, with PyTorch, on a CPU or a GPU."""
