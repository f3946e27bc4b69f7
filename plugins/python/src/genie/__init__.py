"""Stand-ins for the compiled parts of Genie. The parsers and models in `genie.libs` are Cisco's own."""
