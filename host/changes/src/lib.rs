//! The one engine for every write: checkpoint, apply, verify, restore.
