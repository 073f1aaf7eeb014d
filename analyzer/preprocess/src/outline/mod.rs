//! What one pass over a file's raw text gives: its directives and its identifiers.

mod scan;

use std::ops::Range;
use std::sync::OnceLock;

use crate::macros::{Item, Macro};
use crate::project::Header;
use crate::{FileId, Symbol};

/// A `#define` as written, whether live or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroNames {
    pub name: Symbol,
    /// The identifiers of its replacement.
    pub identifiers: Vec<Symbol>,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub directives: Vec<Directive>,
    /// Distinct, in order of appearance.
    pub identifiers: Vec<Symbol>,
    /// It holds a kernel or a launch, so only a CUDA compiler can build it.
    pub needs_nvcc: bool,
    /// The offset of each sign of CUDA code, with the total weight up to and including it.
    signs: Vec<(usize, i32)>,
    /// For each directive, the first one from there on that an includer has to run.
    shortcuts: Vec<u32>,
}

pub(crate) struct Directive {
    pub range: Range<usize>,
    pub kind: Kind,
}

pub(crate) enum Kind {
    /// `#if`, `#elif`, `#else` and their kin.
    Branch(Branch),
    Endif,
    Define(Box<Macro>),
    Undefine(Symbol),
    /// Holds what the header resolves to under the flags of the whole project.
    Include(Header, OnceLock<Option<FileId>>),
    ComputedInclude(Box<[Item]>),
    PragmaOnce,
    /// OpenACC or OpenMP moves code to the device: the next statement, or if `declares` the functions that follow.
    Offload {
        declares: bool,
    },
    Pack(crate::token::Packing),
    PushMacro(Symbol),
    PopMacro(Symbol),
    Error,
    Ignored,
}

pub(crate) struct Branch {
    pub test: Test,
    /// It starts its conditional.
    pub first: bool,
    /// The index of the directive that ends this branch; the number of directives if none does.
    pub next: usize,
    /// Likewise, for the whole conditional.
    pub end: usize,
}

pub(crate) enum Test {
    Expression(Box<[Item]>),
    Defined { name: Symbol, wanted: bool },
    Else,
}

impl Test {
    /// A lone `defined` needs no expansion or arithmetic.
    fn of(items: Box<[Item]>) -> Self {
        let wanted = !items.first().is_some_and(|first| first.is("!"));
        match &items[usize::from(!wanted)..] {
            [defined, name] if defined.is("defined") => Self::Defined { name: name.text, wanted },
            [defined, open, name, close] if defined.is("defined") && open.is("(") && close.is(")") => {
                Self::Defined { name: name.text, wanted }
            }
            _ => Self::Expression(items),
        }
    }
}

impl Outline {
    /// The branches, by index, of the conditional that starts at directive `first`.
    pub fn branches(&self, first: usize) -> impl Iterator<Item = (usize, &Branch)> {
        let branch = |index: usize| match &self.directives.get(index)?.kind {
            Kind::Branch(branch) => Some((index, branch)),
            _ => None,
        };
        std::iter::successors(branch(first), move |(_, previous)| branch(previous.next))
    }

    /// Skips, from directive `index` on, those that change no macro and hold no `#error`: most conditionals only choose text.
    #[inline]
    pub fn next_with_effect(&self, index: usize) -> usize {
        self.shortcuts.get(index).map_or(index, |&next| next as usize)
    }

    /// Its first directive opens a conditional that the last one closes.
    pub fn has_guard(&self) -> bool {
        self.branches(0).next().is_some_and(|(_, branch)| branch.next + 1 == self.directives.len())
    }

    pub fn macros(&self) -> impl Iterator<Item = &Macro> {
        self.directives.iter().filter_map(|directive| match &directive.kind {
            Kind::Define(definition) => Some(&**definition),
            _ => None,
        })
    }

    /// The ordinary text between directive `index` and the one before it.
    pub fn text_before(&self, index: usize, text: &str) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |previous| self.directives[previous].range.end);
        start..self.directives.get(index).map_or(text.len(), |directive| directive.range.start)
    }

    /// How much CUDA code lies between two directives, less the code for other vendors.
    pub fn cuda_weight(&self, from: usize, to: usize) -> i32 {
        let total_before = |index: usize| {
            let offset = self.directives.get(index).map_or(usize::MAX, |directive| directive.range.start);
            self.signs[..self.signs.partition_point(|sign| sign.0 < offset)].last().map_or(0, |sign| sign.1)
        };
        total_before(to) - total_before(from)
    }
}
