"""Every feature over HTTP, the command line and Python, beside what a user would otherwise run."""
