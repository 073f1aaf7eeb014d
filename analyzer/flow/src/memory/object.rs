//! Allocations and variables: what is true of one on every path.

use super::contents::Fill;
use crate::numbers::Poly;
use crate::site::Site;
use crate::value::Int;
use cuda_lint_models::{Allocator, Space};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::Type;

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
    /// Where an object that owns it was copied member by member.
    pub shallow_copy: Option<Site>,
    /// Code that we do not see may hold a pointer to it.
    pub escaped: bool,
    /// Something may have written it, on some path.
    pub written: bool,
    /// Something other than a memset may have.
    pub filled: bool,
    /// Something may have read it since a kernel last wrote it.
    pub consumed: bool,
    /// `cudaHostRegister` may have pinned it.
    pub registered: bool,
    /// A CUDA call has used it.
    pub transferred: bool,
    /// The copies and memsets that have named it, the current one last.
    pub transfers: Vec<Span>,
    /// It is a function's own copy of an argument.
    pub(crate) is_parameter: bool,
    /// We saw it come to be, so no other object is the same memory.
    pub distinct: bool,
    /// It is there on every path, whichever first met it: a global, or a handle.
    pub permanent: bool,
    pub read_only: bool,
    /// Its own id; for a stand-in for several allocations, that of the first.
    pub identity: Option<ObjectId>,
    /// The program used the GPU again after it last lost a pointer to this.
    pub(crate) outlived: bool,
    /// Its first contents come from outside the run.
    pub(crate) input: bool,
    /// It comes from a stream's pool, so freeing it waits for nothing.
    pub(crate) stream_ordered: bool,
    /// The width in bytes that was asked for each row of a pitched allocation.
    pub row: Option<Int>,
    /// A global's initial contents, where it has an initialiser.
    pub(crate) preset: Option<std::rc::Rc<super::Contents>>,
    /// For a pointer that may be null: the number that stands for its address.
    pub(crate) address: Option<Poly>,
    /// Where the pointer to an object from outside was first read.
    pub(crate) found_in: Option<(ObjectId, Poly)>,
    /// What it holds until a path changes it.
    pub(crate) initial: Fill,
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
            shallow_copy: None,
            escaped: false,
            written: false,
            filled: false,
            consumed: true,
            registered: false,
            transferred: false,
            transfers: Vec::new(),
            is_parameter: false,
            distinct: true,
            permanent: false,
            read_only: false,
            identity: None,
            outlived: false,
            input: false,
            stream_ordered: false,
            row: None,
            preset: None,
            address: None,
            found_in: None,
            initial,
        }
    }

    pub(crate) fn first_contents(&self) -> super::Contents {
        self.preset.as_deref().cloned().unwrap_or_else(|| super::Contents::filled(self.initial))
    }

    /// Host memory that the GPU cannot reach.
    pub fn is_pageable(&self) -> bool {
        self.space.is_pageable() && !self.registered
    }
}

#[derive(Debug)]
pub struct Freed {
    pub site: Site,
    pub by: Symbol,
    /// Whose memory that function frees.
    pub allocator: Allocator,
    /// A test round this free may ask for the last owner, which the code that goes on knows the answer to.
    pub(crate) by_owner: bool,
}
