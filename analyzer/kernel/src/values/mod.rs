//! What all the threads of a block hold at once.

mod lanes;
mod mask;
mod taint;
mod value;

pub use lanes::Lanes;
pub use mask::{MAX_THREADS, Mask, WARP};
pub use taint::Taint;
pub use value::{Form, ObjectId, Space, Value, identity};
