"""Of Genie's harness: the base classes of one's own triggers, and `gRun` for those."""
