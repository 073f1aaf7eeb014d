//! What differs between running code on the host, in a kernel's thread, and before the program starts.

use super::library::ModelCall;
use super::{Invocation, Passed};
use crate::event::Event;
use crate::measure::Int;
use crate::memory::cells;
use crate::path::Path;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Block, Body, Builtin, Launch};
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{Span, Symbol, View};
use cuda_lint_sema::Type;

#[derive(Clone, Copy)]
pub(crate) struct Access<'x> {
    pub place: &'x Pointer,
    /// None if a library function makes it, whose size we do not know.
    pub ty: Option<Type>,
    pub kind: AccessKind,
    pub span: Span,
    pub is_volatile: bool,
    /// The library function that makes it.
    pub through: Option<Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    Write,
    /// The write of a compound assignment.
    Update,
}

impl<'x> Access<'x> {
    pub fn new(place: &'x Pointer, ty: Option<Type>, kind: AccessKind, span: Span) -> Self {
        Access { place, ty, kind, span, is_volatile: false, through: None }
    }

    pub fn writes(&self) -> bool {
        self.kind != AccessKind::Read
    }
}

/// The defaults are those of code that has no effect but on the path's memory.
#[allow(unused_variables)]
pub(crate) trait Side<'p> {
    fn view(&self) -> View {
        View::Host
    }

    /// Whether to run a callee that has a body, instead of applying its summary.
    fn should_run(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> bool;

    /// The result of a call that gets its summary, where the side knows more of that result than a run would tell.
    fn known_result(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> Option<Value> {
        None
    }

    /// A function is about to be run, or to have its summary applied.
    fn calls(&mut self, path: &mut Path<'_, 'p>, call: &Invocation, is_run: bool) {}

    /// Whether a loop over these blocks is worth running for real before a round that stands for the rest.
    fn wants_rounds(&mut self, path: &Path<'_, 'p>, blocks: &[Block<'p>], assigns: bool) -> bool {
        false
    }

    /// How many calls the run has made to the GPU's runtime and libraries.
    fn gpu_calls(&self) -> usize {
        0
    }

    fn emit(&mut self, path: &mut Path<'_, 'p>, event: Event) {}

    /// Where an object lies, by all that the side can find out.
    fn space(&mut self, path: &mut Path<'_, 'p>, id: crate::ObjectId) -> cuda_lint_models::Space {
        path.object(id).space
    }

    /// Returns whether the path's memory tells what the access gives or does.
    fn access(&mut self, path: &mut Path<'_, 'p>, access: Access) -> bool {
        true
    }

    fn load(&mut self, path: &mut Path<'_, 'p>, access: Access, ty: Type) -> Value {
        if self.access(path, access) { cells::load(path, access.place, ty) } else { Value::Unknown }
    }

    /// A value is stored where [`Side::access`] has said that memory does not follow it.
    fn store_unfollowed(&mut self, path: &mut Path<'_, 'p>, place: &Pointer, value: &Value) {
        path.escape(value);
    }

    /// An object is copied over with one of which not every member is known.
    fn overwrite(&mut self, path: &mut Path<'_, 'p>, place: &Passed) {}

    /// The values in these bytes are about to be overwritten, or to end with their variable.
    fn drop_values(&mut self, path: &mut Path<'_, 'p>, place: &Pointer, size: Option<i64>) {}

    fn end_statement(&mut self, path: &mut Path<'_, 'p>, span: Span) {}

    /// A function returns on this path. Its locals are still there.
    fn returns(
        &mut self,
        path: &mut Path<'_, 'p>,
        locals: &mut dyn Iterator<Item = &Pointer>,
        result: &Value,
        from: (&Body<'p>, usize),
        span: Span,
    ) {
    }

    /// A branch depends on these values. `skipped` is the side that is not taken, if the test is decided.
    fn tests(&mut self, path: &mut Path<'_, 'p>, values: [&Value; 2], skipped: Option<(&Body<'p>, usize)>) {}

    /// Whether a number that the path did not compute is known to count bytes.
    fn counts_bytes(&mut self, path: &Path<'_, 'p>, number: &Poly) -> bool {
        false
    }

    fn builtin(&mut self, builtin: Builtin, axis: usize) -> Value {
        Value::Unknown
    }

    /// The result of a modelled call whose effect depends on the side. None if the side cannot say what it does.
    fn model(&mut self, path: &mut Path<'_, 'p>, call: &ModelCall<'p>) -> Option<Value> {
        None
    }

    /// `sizes` are the grid, the block, the shared bytes and the stream. Returns whether the side can launch.
    fn launch(
        &mut self,
        path: &mut Path<'_, 'p>,
        launch: &Launch,
        kernel: Value,
        sizes: [Value; 8],
        args: &[Passed],
        span: Span,
    ) -> bool {
        false
    }

    fn new_object(
        &mut self,
        path: &mut Path<'_, 'p>,
        bytes: Option<Int>,
        ty: Type,
        is_array: bool,
        span: Span,
    ) -> Value {
        Value::Unknown
    }

    fn delete(&mut self, path: &mut Path<'_, 'p>, pointer: Passed, is_array: bool, span: Span) {
        super::unseen::pass_by_value(path, &pointer);
    }

    /// Notes what is not checked, for the user's sake.
    fn miss(&mut self, path: &Path<'_, 'p>, span: Span, cause: crate::Cause) {}

    /// Code runs that we do not see, with these arguments. It may do anything that its side allows, such as wait.
    fn unseen_code(&mut self, path: &mut Path<'_, 'p>, args: &[Passed]) {}
}
