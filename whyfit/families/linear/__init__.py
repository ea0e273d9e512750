"""The linear engine: whole penalty paths from shared Gram matrices, and warm-started Newton steps."""
