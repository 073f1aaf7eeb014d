//! Allocations and variables: what is true of one on every path.

use super::{Contents, Fill, Usage};
use crate::measure::Int;
use crate::site::Site;
use crate::state::Globals;
use cuda_lint_models::{Allocator, HandleKind, Space};
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::Type;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(crate) u32);

#[derive(Debug)]
pub struct Object {
    pub space: Space,
    pub size: Option<Int>,
    /// A variable's type, or the type of an allocation's elements.
    pub ty: Type,
    /// The variable, or the function that allocated it.
    pub name: Symbol,
    pub origin: Option<Site>,
    /// Where an allocation's size is written.
    pub size_span: Option<Span>,
    pub allocator: Option<Allocator>,
    /// The width in bytes that was asked for each row of a pitched allocation.
    pub row: Option<Int>,
    /// The pitch that it was given.
    pub pitch: Option<Poly>,
    pub tensor: Option<Rc<Tensor>>,
    /// It stands for the host's virtual table of a class. Its origin is the copy that took its address to the device.
    pub is_virtual_table: bool,
    /// It comes from a pool of the project's own, so earlier work may have used the same memory.
    pub is_pooled: bool,
    /// We saw it come to be, so no other object is the same memory.
    pub distinct: bool,
    /// Its own id; for a stand-in for several allocations, that of the first.
    pub identity: Option<ObjectId>,
    /// It is there on every path, whichever first met it: a global, a literal or one of the runtime's own handles.
    pub(crate) permanent: bool,
    pub(crate) read_only: bool,
    /// It is a function's own copy of an argument.
    pub(crate) is_parameter: bool,
    /// Its first contents come from outside the run.
    pub(crate) input: bool,
    /// It comes from a stream's pool, so freeing it waits for nothing.
    pub(crate) stream_ordered: bool,
    /// The device that was current when it was allocated.
    pub(crate) device: Option<Poly>,
    /// That device is sure: the run chose it, or began the program.
    pub(crate) is_placed: bool,
    /// For a pointer that may be null: the number that stands for its address.
    pub(crate) address: Option<Poly>,
    /// Where the pointer to an object from outside was first read.
    pub(crate) found: Option<Found>,
    /// The invariants of that place have been looked up.
    pub(crate) is_asked: bool,
    /// What it holds until a path changes it.
    pub(crate) initial: Fill,
    /// A global's initial contents, where it has an initialiser.
    pub(crate) preset: Option<Rc<Contents>>,
    /// What a global that is no constant holds once code that we did not run may have changed it.
    pub(crate) once_changed: Option<Fill>,
}

/// What a tensor says of its storage.
#[derive(Debug)]
pub struct Tensor {
    /// The number of a GPU, or -1 for the CPU.
    pub(crate) device: Poly,
    /// 1 if it is contiguous.
    pub dense: Poly,
    pub count: Poly,
    /// The size of each element.
    pub element: Poly,
    /// The storage itself; for a view, that of the tensor which it looks into.
    pub base: ObjectId,
}

/// A place from which an unknown value was read.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub holder: ObjectId,
    pub offset: Poly,
    /// The holder's bytes at that time.
    pub fill: Fill,
}

impl Object {
    pub(crate) fn new(space: Space, ty: Type, initial: Fill) -> Object {
        Object {
            space,
            size: None,
            ty,
            name: symbol!(""),
            origin: None,
            size_span: None,
            allocator: None,
            row: None,
            pitch: None,
            tensor: None,
            is_virtual_table: false,
            is_pooled: false,
            distinct: true,
            identity: None,
            permanent: false,
            read_only: false,
            is_parameter: false,
            input: false,
            stream_ordered: false,
            device: None,
            is_placed: false,
            address: None,
            found: None,
            is_asked: false,
            initial,
            preset: None,
            once_changed: None,
        }
    }

    /// The device that it was surely made on.
    pub fn placed_on(&self) -> Option<&Poly> {
        self.device.as_ref().filter(|_| self.is_placed)
    }

    pub fn handle_kind(&self) -> Option<HandleKind> {
        if let Some(Allocator::Handle(kind)) = self.allocator { Some(kind) } else { None }
    }

    /// Where it was found, the first time that this is called.
    pub(crate) fn unasked(&mut self) -> Option<Found> {
        (!std::mem::replace(&mut self.is_asked, true)).then(|| self.found.clone())?
    }

    /// Such an object exists only on the paths that have contents for it.
    pub(crate) fn is_made_by_a_path(&self) -> bool {
        self.distinct && !self.permanent
    }

    pub(crate) fn first_usage(&self) -> Usage {
        let mut usage = Usage::default();
        (usage.escaped, usage.consumed) = (!self.distinct, true);
        if !self.is_made_by_a_path() {
            usage.write();
        }
        usage
    }

    /// Its contents on a path that has not touched it.
    pub(crate) fn untouched(&self, globals: &Globals) -> Contents {
        match (self.once_changed, &self.preset) {
            (Some(fill), _) if !globals.is_initial(self.name) => Contents::filled(fill, self.first_usage()),
            (_, Some(preset)) => Contents::clone(preset),
            _ => Contents::filled(self.initial, self.first_usage()),
        }
    }
}
