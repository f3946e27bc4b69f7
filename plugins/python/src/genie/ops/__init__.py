"""What the models in `genie.libs.ops` are built on."""
