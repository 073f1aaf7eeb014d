//! Takes pieces until every name that the taken ones use is declared.

use crate::pieces::{Piece, Pieces, Scope, Want};
use crate::uses::{Use, Uses, is_type_keyword};
use cuda_lint_preprocess::{Symbol, Transcript, Written};
use rustc_hash::FxHashSet;
use std::ops::Range;

pub struct Selection {
    /// By piece.
    pub is_taken: Vec<bool>,
    pub uses: Uses,
}

struct Selector<'s, 'a> {
    pieces: &'s Pieces<'a>,
    kernel: usize,
    selection: Selection,
    /// The last parts of the namespaces that a `using namespace` names.
    opened: FxHashSet<Symbol>,
    /// The namespaces that hold a taken piece.
    inhabited: FxHashSet<Symbol>,
}

pub fn select(pieces: &Pieces, kernel: usize, also: &str) -> Selection {
    let wants = pieces.all.iter().flat_map(|piece| &piece.wants);
    let opened =
        wants.filter_map(|it| if let Want::Directive(path) = it { path.last().copied() } else { None }).collect();
    let selection = Selection { is_taken: vec![false; pieces.all.len()], uses: Uses::default() };
    let mut selector = Selector { pieces, kernel, selection, opened, inhabited: FxHashSet::default() };
    selector.selection.uses.add_text(also, &pieces.all[kernel].scope);
    selector.take(kernel);
    loop {
        let mut has_grown = false;
        // Backwards, since what is used comes first.
        for id in (0..pieces.all.len()).rev() {
            if !selector.selection.is_taken[id] && selector.is_wanted(id) {
                selector.take(id);
                has_grown = true;
            }
        }
        if !has_grown {
            return selector.selection;
        }
    }
}

impl Selection {
    /// The device's functions and variables that are declared, and defined nowhere in sight.
    pub fn undefined(&self, pieces: &Pieces) -> Vec<Symbol> {
        let taken =
            || pieces.all.iter().zip(&self.is_taken).filter(|(_, is_taken)| **is_taken).flat_map(|(it, _)| &it.wants);
        let linked = |wanted: bool| {
            taken().filter_map(move |want| match want {
                Want::Linked { name, is_defined, .. } if *is_defined == wanted => Some(*name),
                _ => None,
            })
        };
        let defined = FxHashSet::from_iter(linked(true));
        linked(false).filter(|name| !defined.contains(name)).collect()
    }
}

impl Selector<'_, '_> {
    fn take(&mut self, id: usize) {
        let (pieces, piece) = (self.pieces, &self.pieces.all[id]);
        self.selection.is_taken[id] = true;
        if matches!(piece.wants[..], [Want::Directive(_)]) {
            return;
        }
        self.inhabited.extend(&piece.scope.names);
        let unit = &pieces.units[piece.unit];
        let mut start = piece.tokens.start;
        let members = piece.members.iter().map(|member| pieces.all[*member].tokens.clone());
        for member in members.chain(std::iter::once(piece.tokens.end..piece.tokens.end)) {
            let own = start..member.start.max(start);
            self.selection.uses.add(&unit.tokens[own.clone()], &piece.scope);
            pragmas(unit, own).for_each(|text| self.selection.uses.add_text(text, &piece.scope));
            start = member.end;
        }
        for &member in &piece.members {
            if self.is_wanted(member) {
                self.take(member);
            }
        }
    }

    fn is_wanted(&self, id: usize) -> bool {
        let piece = &self.pieces.all[id];
        piece.class.is_none_or(|class| self.selection.is_taken[class])
            && (piece.wants.iter().any(|want| self.holds(want, piece)) || self.cannot_be_left_out(piece))
    }

    /// A member that a macro makes along with other code is written along with that.
    fn cannot_be_left_out(&self, piece: &Piece) -> bool {
        let is_cut = |piece: &Piece| {
            [piece.tokens.start, piece.tokens.end].iter().all(|at| self.pieces.units[piece.unit].cuts[*at].is_some())
        };
        let mut outer = std::iter::successors(Some(piece), |it| Some(&self.pieces.all[it.class?])).skip(1);
        !is_cut(piece) && piece.class.is_some() && outer.any(is_cut)
    }

    fn holds(&self, want: &Want, piece: &Piece) -> bool {
        let (uses, pieces) = (&self.selection.uses, self.pieces);
        let is_named =
            |name: Symbol, is_function| uses.of(name).iter().any(|it| self.sees(it, &piece.scope, is_function));
        let is_used = |name: &Symbol| uses.words.contains(name);
        match want {
            Want::Always => true,
            Want::Never => false,
            Want::Name(name) => is_named(*name, false),
            Want::Linked { name, is_function, .. } => is_named(*name, *is_function),
            Want::Method(name) => is_used(name),
            // A specialisation needs its template. Any other kernel of that name would make the launch ambiguous.
            Want::Kernel { name, is_special, .. } => {
                let is_its_own =
                    |it: &Want| matches!(it, Want::Kernel { name: own, is_special: true, .. } if own == name);
                !is_special && pieces.all[self.kernel].wants.iter().any(is_its_own)
            }
            Want::Specialisation(name, arguments) => {
                !uses.of(*name).is_empty() && arguments.iter().all(|it| is_used(it) || !pieces.classes.contains(it))
            }
            Want::Operator(sign, types) => {
                let is_made = |name: &Symbol| is_used(&format!("make_{name}").as_str().into());
                let is_alias = |name: &Symbol| library_alias(name).is_some_and(|alias| is_used(&alias));
                (is_used(sign) || sign.len() > 3 || sign.starts_with('"'))
                    && types.iter().all(|it| is_type_keyword(it) || is_used(it) || is_made(it) || is_alias(it))
                    && piece.scope.names.last().is_none_or(|it| self.inhabited.contains(it) || self.opened.contains(it))
            }
            Want::Outside { class, name, is_marked, .. } if !pieces.classes.contains(class) => {
                *is_marked && name.is_some_and(|name| !uses.of(name).is_empty())
            }
            Want::Outside { class, name, is_marked, own_name } => {
                !uses.of(*class).is_empty()
                    && name.as_ref().is_none_or(is_used)
                    && (*is_marked || !pieces.host_methods.contains(&(*class, *own_name)))
            }
            // Those of libraries are left to the choice of headers.
            Want::Directive(path) => path.iter().all(|it| self.inhabited.contains(it)),
        }
    }

    /// Whether a use can mean a declaration in this scope.
    fn sees(&self, it: &Use, scope: &Scope, is_function: bool) -> bool {
        let is_opened = || scope.names.last().is_some_and(|last| self.opened.contains(last));
        match it.qualifier {
            _ if is_function && it.may_be_local => false,
            Some(outer) if self.pieces.namespace_aliases.contains(&outer) => !scope.names.is_empty(),
            Some(outer) => {
                self.pieces.namespaces.contains(&outer) && (scope.names.last() == Some(&outer) || is_opened())
            }
            // A function may be found through its arguments' types.
            None => {
                is_function || it.from.names.starts_with(&scope.names) || is_opened() || self.is_opened_within(scope)
            }
        }
    }

    /// By a `using namespace` in a function.
    fn is_opened_within(&self, scope: &Scope) -> bool {
        let words = &self.selection.uses.words;
        words.contains(&"namespace".into()) && scope.names.last().is_some_and(|last| words.contains(last))
    }
}

/// The toolkit's other name for one of its types.
fn library_alias(name: &str) -> Option<Symbol> {
    match name.strip_prefix("__") {
        Some(plain) => Some(plain.into()),
        None => Some(format!("__{name}").as_str().into()),
    }
}

fn pragmas<'a>(unit: &Transcript<'a>, tokens: Range<usize>) -> impl Iterator<Item = &'a str> {
    let written =
        unit.cuts[tokens.start].zip(unit.cuts[tokens.end]).map_or(&[][..], |(start, end)| &unit.written[start..end]);
    written.iter().filter_map(|it| if let Written::Pragma(_, text) = it { Some(*text) } else { None })
}
