"""Extra fits and measurements, each of which answers one question. The rules that judge are in `diagnosis`."""
