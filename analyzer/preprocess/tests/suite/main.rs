//! Tests of the public interface.

mod agreement;
mod configuration;
mod encodings;
mod includes;
mod index;
mod jinja;
mod limits;
mod support;
mod tokens;
