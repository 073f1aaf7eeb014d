//! Function bodies, kept as tokens until someone needs their statements.

#[derive(Debug)]
pub struct Body {}
