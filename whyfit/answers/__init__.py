"""What a stored model says beside its predictions."""
