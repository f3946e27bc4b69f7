//! A lenient YANG compiler.
