//! Names, types, constants and control flow.
