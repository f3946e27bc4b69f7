//! Replaces secrets in device output with stable keyed tokens.
