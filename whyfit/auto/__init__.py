"""The `auto` family: a search that each model's faults steer."""
