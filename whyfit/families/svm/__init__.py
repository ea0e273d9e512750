"""Support vector machines: exact by libsvm, or on an approximate kernel."""
