"""The names of Unicon that scripts and parsers import. The host does its work."""
