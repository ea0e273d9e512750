"""What the service keeps: settings, tables and their queries, and blobs."""
