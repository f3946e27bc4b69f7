//! No code: see the description in Cargo.toml.
