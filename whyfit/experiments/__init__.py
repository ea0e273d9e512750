"""Extra fits and measurements, each of which answers one question. Nothing here judges."""
