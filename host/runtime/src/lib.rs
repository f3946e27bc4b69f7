//! Loads plugins and runs them in the WebAssembly sandbox.
