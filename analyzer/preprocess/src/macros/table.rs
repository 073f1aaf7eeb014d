//! The macros in force at one point of a walk.

use ustr::UstrMap;

use super::Macro;
use crate::problem::MAX_EXPANSION_TOKENS;
use crate::{Problem, Sources, Symbol};

/// What is known of a name. An entry without a definition comes from `#undef` or `-U`, or only marks the name.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry<'a> {
    pub definition: Option<&'a Macro>,
    /// Explicitly undefined, so that its absence is no guess.
    pub undefined: bool,
    /// The other view may define it otherwise.
    pub by_view: bool,
    /// Its expansion is being read.
    pub(super) active: bool,
}

pub(crate) struct Macros<'a> {
    pub sources: &'a Sources,
    entries: UstrMap<Entry<'a>>,
    pushed: UstrMap<Vec<Option<&'a Macro>>>,
    /// A name that depends on the view has been looked up.
    pub saw_view: bool,
    /// For a transcript, the macros that have been expanded.
    pub invoked: Option<Vec<&'a Macro>>,
    pub(super) counter: usize,
    spent: usize,
}

impl<'a> Macros<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let entries = UstrMap::with_capacity_and_hasher(400, Default::default());
        Self { sources, entries, pushed: UstrMap::default(), saw_view: false, invoked: None, counter: 0, spent: 0 }
    }

    #[inline]
    pub fn look_up(&mut self, name: Symbol) -> Entry<'a> {
        let entry = self.peek(name);
        self.saw_view |= entry.by_view;
        entry
    }

    #[inline]
    pub fn peek(&self, name: Symbol) -> Entry<'a> {
        self.entries.get(&name).copied().unwrap_or_default()
    }

    pub fn library_modes(&self) -> crate::LibraryModes {
        let definition = |name: &str| self.peek(name.into()).definition;
        let is_cuda = |system: &Macro| matches!(&system.body[..], [only] if only.item.text == "THRUST_DEVICE_SYSTEM_CUDA" || only.item.text == "1");
        crate::LibraryModes {
            per_thread_stream: ["CUDA_API_PER_THREAD_DEFAULT_STREAM", "HIP_API_PER_THREAD_DEFAULT_STREAM"]
                .into_iter()
                .any(|name| definition(name).is_some()),
            thrust_on_host: definition("THRUST_DEVICE_SYSTEM").is_some_and(|system| !is_cuda(system)),
        }
    }

    pub fn define(&mut self, definition: &'a Macro) {
        self.entry(definition.name).definition = Some(definition);
    }

    pub fn undefine(&mut self, name: Symbol) {
        let entry = self.entry(name);
        (entry.definition, entry.undefined) = (None, true);
    }

    pub fn mark_by_view(&mut self, name: Symbol) {
        self.entry(name).by_view = true;
    }

    pub fn push(&mut self, name: Symbol) {
        let definition = self.peek(name).definition;
        self.pushed.entry(name).or_default().push(definition);
    }

    pub fn pop(&mut self, name: Symbol) {
        if let Some(definition) = self.pushed.get_mut(&name).and_then(Vec::pop) {
            self.entry(name).definition = definition;
        }
    }

    /// Counts tokens against the expansion limit.
    #[inline]
    pub fn spend(&mut self, tokens: usize) -> Result<(), Problem> {
        self.spent += tokens;
        if self.spent > MAX_EXPANSION_TOKENS { Err(Problem::ExpansionTooLarge) } else { Ok(()) }
    }

    pub(super) fn entry(&mut self, name: Symbol) -> &mut Entry<'a> {
        self.entries.entry(name).or_default()
    }
}
