//! Dq queries and Genie-style diffs over JSON.
