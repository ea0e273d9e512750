"""Model families. Solvers import their libraries when they fit, so that checking a spec or predicting stays light."""
