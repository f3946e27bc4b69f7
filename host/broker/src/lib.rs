//! Pooled command-line sessions, and reads through the gate.
