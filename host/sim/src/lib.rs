//! Simulated devices on loopback.
