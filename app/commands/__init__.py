"""The commands that train and ask, here or against a service."""
