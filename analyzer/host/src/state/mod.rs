//! All that differs between paths. Each part has a join of its own; memory's is `memory::join`.

mod capture;
mod device;
mod globals;
mod handles;
mod slices;
mod streams;
mod table;

pub(crate) use capture::{Capture, Lane};
pub(crate) use device::Device;
pub(crate) use globals::Globals;
pub(crate) use handles::{Binding, Handle, Handles};
pub use slices::{Slice, Slices};
pub use streams::{Extent, Touch, Work, WorkKind};
pub(crate) use streams::{Recorded, Stream, Streams};
pub(crate) use table::{CAPACITY, Table};

use crate::memory::{Contents, Life, ObjectId};
use cuda_lint_numbers::{Facts, Junction};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct State {
    pub memory: Table<Contents>,
    pub facts: Facts,
    pub streams: Rc<Streams>,
    pub handles: Handles,
    pub device: Device,
    pub globals: Globals,
    pub slices: Slices,
    /// Something has been freed. Only then does it matter that a call may not return.
    pub has_freed: bool,
    /// Some host memory has been registered with CUDA.
    pub has_registered: bool,
    /// Code of the program's own will run after `main`.
    pub has_exit_handler: bool,
}

impl Default for State {
    fn default() -> Self {
        thread_local! { static IDLE: Rc<Streams> = Rc::default(); }
        let (memory, facts, handles, device, globals, slices) = Default::default();
        State {
            memory,
            facts,
            streams: IDLE.with(Rc::clone),
            handles,
            device,
            globals,
            slices,
            has_freed: false,
            has_registered: false,
            has_exit_handler: false,
        }
    }
}

impl State {
    pub fn contents(&self, object: ObjectId) -> Option<&Contents> {
        self.memory.get(object.0)
    }

    pub fn is_alive(&self, object: ObjectId) -> bool {
        self.contents(object).is_some_and(|contents| matches!(contents.life, Life::Live))
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        self.memory.keys().into_iter().map(ObjectId)
    }

    pub fn streams_mut(&mut self) -> &mut Streams {
        Rc::make_mut(&mut self.streams)
    }

    /// Joins all but memory and facts. With no junction, `other` is this path as it was a round of a loop ago.
    pub fn join_parts(&mut self, other: &State, junction: Option<Junction>) {
        if let Some(junction) = junction.filter(|_| !Rc::ptr_eq(&self.streams, &other.streams)) {
            self.streams = Rc::new(self.streams.join(&other.streams, junction));
        }
        self.handles.join(&other.handles);
        self.device.join(&other.device);
        self.globals.join(&other.globals);
        self.slices.join(&other.slices);
        self.has_freed |= other.has_freed;
        self.has_registered |= other.has_registered;
        self.has_exit_handler |= other.has_exit_handler;
    }
}
