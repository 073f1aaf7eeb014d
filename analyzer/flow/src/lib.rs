//! API models and the interpreters.
