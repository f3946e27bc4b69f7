//! The bundled platform drivers.
