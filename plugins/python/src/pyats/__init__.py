"""Stand-ins for the compiled parts of pyATS."""
