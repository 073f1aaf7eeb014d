//! What all the threads of a block hold at once.

mod lanes;
mod mask;
mod value;

pub use lanes::Lanes;
pub use mask::{MAX_THREADS, Mask, WARP};
pub use value::{Form, ObjectId, Space, Taint, Value, identity};
