"""One module for each section of the report. Its docstring is the section's method."""
