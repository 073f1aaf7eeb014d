//! One typed body for each function instance: the only place that knows C++'s evaluation rules.
//!
//! Lowering resolves callees, conversions, captures, temporaries, destructors, default arguments, packs and handlers.
//! What it cannot resolve becomes an explicit unknown type, value or callee. The engines step through the result, and
//! never see the syntax tree.

pub mod assembly;
mod body;
mod declarations;
mod display;
mod lower;
mod program;

pub use body::*;
pub use cuda_lint_syntax::ast::{BinaryOp, MemorySpace};
pub use declarations::Variable;
pub use program::{CallableId, Function, FunctionId, Program};
