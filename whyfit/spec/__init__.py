"""What a caller may ask for, and how it is checked against a table's profile."""
