//! The bundled plugins, built from source and embedded.

/// Each component's bytes, and a fingerprint of them.
pub static COMPONENTS: &[(&[u8], &str)] = include!(concat!(env!("OUT_DIR"), "/components.rs"));
