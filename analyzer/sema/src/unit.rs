//! One file's view of the project, with the caches behind every question.

use crate::entity::{Arg, Callable, Entity};

use crate::overload::{Argument, Selection};
use crate::project::{Declaration, Project};
use crate::records::RecordInfo;
use crate::scope::{Scope, ScopeData, ScopeKey};
use crate::types::{RecordId, Type, TypeTable};
use cuda_lint_preprocess::{FileId, Symbol};
use cuda_lint_syntax::ast::Item;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::rc::Rc;

/// How deep, and how long, one question about a name or type may run: templates can recurse for ever.
const MAX_DEPTH: u32 = 96;
const MAX_STEPS: u32 = 1_500;

type Instances<'p> = Rc<[Rc<crate::Instance<'p>>]>;
/// The address of an overload set, the template arguments that are written, and the arguments.
type CallShape<'p> = (usize, Option<Rc<[Arg<'p>]>>, SmallVec<[Argument; 6]>);

/// The address of a class's definition, its scope, its template arguments, and which of them are `const`.
type RecordKey<'p> = (usize, Scope, Rc<[Arg<'p>]>, crate::constness::Written);

pub struct Unit<'p> {
    pub(crate) project: &'p Project<'p>,
    pub(crate) root: FileId,
    /// What libclang found in the headers that we do not read.
    pub(crate) outside: Option<FileId>,
    pub(crate) types: RefCell<TypeTable>,
    pub(crate) placeholder_types: RefCell<FxHashSet<Type>>,
    pub(crate) local_types: RefCell<FxHashMap<Scope, Type>>,
    pub(crate) scopes: RefCell<Vec<ScopeData<'p>>>,
    pub(crate) records: RefCell<Vec<Rc<RecordInfo<'p>>>>,
    pub(crate) scope_ids: Memo<ScopeKey<'p>, Scope>,
    pub(crate) record_ids: Memo<RecordKey<'p>, Type>,
    pub(crate) past_locals: Memo<(Scope, Symbol), Scope>,
    pub(crate) trivial: Memo<RecordId, bool>,
    pub(crate) overriders: Memo<(usize, RecordId), Option<Instances<'p>>>,
    pub(crate) members: Memo<(RecordId, Symbol), Option<Entity<'p>>>,
    pub(crate) member_items: Memo<usize, Rc<FxHashMap<Symbol, Vec<&'p Item>>>>,
    pub(crate) visible: Memo<FileId, Rc<crate::scope::Visible>>,
    pub(crate) used_namespaces: Memo<FileId, Rc<FxHashSet<Symbol>>>,
    pub(crate) declared: Memo<(FileId, Symbol), Rc<[Declaration<'p>]>>,
    pub(crate) in_namespaces: Memo<(Scope, FileId, Symbol), Entity<'p>>,
    pub(crate) namespace_members: Memo<(Symbol, FileId, Symbol), Entity<'p>>,
    pub(crate) paths: Memo<(usize, Scope), Entity<'p>>,
    pub(crate) resolved: Memo<(usize, Scope), Type>,
    pub(crate) constants: Memo<(usize, Scope), Option<i64>>,
    pub(crate) definitions: Memo<(usize, Scope), Option<Callable<'p>>>,
    pub(crate) selections: Memo<CallShape<'p>, Selection<'p>>,
    /// Keeps the overload sets alive whose addresses key `selections`.
    pub(crate) overload_sets: RefCell<Vec<Rc<[Callable<'p>]>>>,
    depth: Cell<u32>,
    steps: Cell<u32>,
}

impl<'p> Unit<'p> {
    pub fn new(project: &'p Project<'p>, root: FileId) -> Self {
        Unit {
            project,
            root,
            outside: None,
            types: RefCell::new(TypeTable::new()),
            placeholder_types: RefCell::default(),
            local_types: RefCell::default(),
            scopes: RefCell::default(),
            records: RefCell::default(),
            scope_ids: Memo::default(),
            record_ids: Memo::default(),
            past_locals: Memo::default(),
            trivial: Memo::default(),
            overriders: Memo::default(),
            members: Memo::default(),
            member_items: Memo::default(),
            visible: Memo::default(),
            used_namespaces: Memo::default(),
            declared: Memo::default(),
            in_namespaces: Memo::default(),
            namespace_members: Memo::default(),
            paths: Memo::default(),
            resolved: Memo::default(),
            constants: Memo::default(),
            definitions: Memo::default(),
            selections: Memo::default(),
            overload_sets: RefCell::default(),

            depth: Cell::new(0),
            steps: Cell::new(0),
        }
    }

    /// Names that nothing else declares are looked up in this header, from [`crate::Clang`].
    pub fn with_outside(self, outside: Option<FileId>) -> Self {
        Unit { outside, ..self }
    }

    pub fn has_outside(&self) -> bool {
        self.outside.is_some()
    }

    pub fn project(&self) -> &'p Project<'p> {
        self.project
    }

    pub fn root(&self) -> FileId {
        self.root
    }

    /// Runs one step of a question, or gives None when the question has run too deep or too long.
    pub(crate) fn bounded<T>(&self, step: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();

        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth >= MAX_DEPTH || self.steps.get() >= MAX_STEPS {
            return None;
        }
        self.depth.set(depth + 1);
        let answer = step();
        self.depth.set(depth);
        Some(answer)
    }
}

pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(value) = self.0.borrow().get(&key) {
            return value.clone();
        }
        let value = compute();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }

    /// For questions that may ask themselves, which then get the provisional answer.
    pub fn get_or_recursive(&self, key: K, provisional: impl FnOnce() -> V, compute: impl FnOnce() -> V) -> V
    where
        K: Clone,
    {
        match self.0.borrow_mut().entry(key.clone()) {
            Entry::Occupied(known) => return known.get().clone(),
            Entry::Vacant(free) => _ = free.insert(provisional()),
        }
        let value = compute();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}

/// Syntax nodes never move, so an address identifies one.
pub(crate) fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node) as usize
}
