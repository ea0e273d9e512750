"""A run's diagnosis as a page for people."""
