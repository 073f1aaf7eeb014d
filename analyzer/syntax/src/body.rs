//! Function bodies, kept as tokens until someone needs their statements.

use crate::ast::Definition;
use crate::names::Surroundings;
use crate::{ParseError, lower, scan, spans};
use cuda_lint_preprocess::{Span, Symbol, Token};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A function's block, with a constructor's initialisers. Clones share one parse.
#[derive(Clone)]
pub struct Body(Arc<Shared>);

struct Shared {
    /// A lambda or a local class shares the tokens of the function around it.
    tokens: Arc<[Token]>,
    range: Range<usize>,
    surroundings: Surroundings,
    parsed: OnceLock<Box<Result<Parsed, ParseError>>>,
    identifiers: OnceLock<Box<[Symbol]>>,
    callees: OnceLock<Box<[Symbol]>>,
    launches: OnceLock<usize>,
}

pub(crate) struct Parsed {
    pub definition: Definition,
    /// Ranges of the shared tokens.
    pub opaque: Vec<Range<usize>>,
}

impl Body {
    pub(crate) fn deferred(tokens: &[Token], surroundings: Surroundings) -> Self {
        Self::new(tokens.into(), 0..tokens.len(), surroundings, OnceLock::new())
    }

    pub(crate) fn ready(tokens: Arc<[Token]>, range: Range<usize>, parsed: Parsed) -> Self {
        Self::new(tokens, range, Surroundings::default(), Box::new(Ok(parsed)).into())
    }

    fn new(
        tokens: Arc<[Token]>,
        range: Range<usize>,
        surroundings: Surroundings,
        parsed: OnceLock<Box<Result<Parsed, ParseError>>>,
    ) -> Self {
        let (identifiers, callees, launches) = Default::default();
        Self(Arc::new(Shared { tokens, range, surroundings, parsed, identifiers, callees, launches }))
    }

    pub fn span(&self) -> Span {
        spans::of(&self.0.tokens, self.0.range.clone())
    }

    /// Parses on the first call.
    pub fn parse(&self) -> Result<&Definition, &ParseError> {
        self.parsed().map(|parsed| &parsed.definition)
    }

    /// The statements that did not parse and became `Opaque`, also in lambdas. Parses the body.
    pub fn opaque_statements(&self) -> impl Iterator<Item = Span> {
        self.opaque().iter().map(|range| spans::of(&self.0.tokens, range.clone()))
    }

    /// The tokens of each of them.
    pub fn opaque_tokens(&self) -> impl Iterator<Item = &[Token]> {
        self.opaque().iter().map(|range| &self.0.tokens[range.clone()])
    }

    fn opaque(&self) -> &[Range<usize>] {
        self.parsed().map_or(&[], |parsed| &parsed.opaque)
    }

    fn parsed(&self) -> Result<&Parsed, &ParseError> {
        let parse = || Box::new(lower::body(&self.0.tokens, &self.0.surroundings));
        self.0.parsed.get_or_init(parse).as_ref().as_ref()
    }

    /// Distinct, keywords and those of left-out branches included. Does not parse.
    pub fn identifiers(&self) -> &[Symbol] {
        self.0.identifiers.get_or_init(|| scan::distinct(scan::identifiers(self.tokens())).into())
    }

    /// The distinct names that are followed by `(`, `{` or `<<<`, perhaps after `<…>`. Does not parse.
    pub fn callees(&self) -> &[Symbol] {
        self.0.callees.get_or_init(|| scan::distinct(scan::callees(self.tokens())).into())
    }

    /// Does not parse.
    pub fn launches(&self) -> usize {
        *self.0.launches.get_or_init(|| scan::launches(self.tokens()))
    }

    pub fn tokens(&self) -> &[Token] {
        &self.0.tokens[self.0.range.clone()]
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Body").field(&self.span()).finish()
    }
}
