"""Files and rows in, typed tables out."""
