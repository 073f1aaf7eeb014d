//! Classes, and instances of class templates.

use crate::constness::Written;
use crate::deduce::{Deduction, Match};
use crate::entity::{Arg, Callable, Entity, Template};
use crate::layout::Layout;
use crate::scope::{Bindings, Scope, ScopeKind};
use crate::types::{RecordId, Type, TypeKind};
use crate::unit::{Unit, address};
use cuda_lint_preprocess::{FileId, Symbol, symbol};
use cuda_lint_syntax::ast::{Item, Record, TemplateArg, TypeExpr};
use std::cell::RefCell;
use std::rc::Rc;

/// How many of a header's includers are searched for specialisations of its traits.
const MAX_SPECIALISING_FILES: usize = 16;
const MAX_RECORDS: usize = 200_000;

#[derive(Debug)]
pub struct RecordInfo<'p> {
    pub name: Symbol,
    pub definition: &'p Record,
    /// The primary template's arguments, packs spread out.
    pub args: Rc<[Arg<'p>]>,
    /// The inside of the class.
    pub scope: Scope,
    /// While it is being worked out, a stand-in.
    pub(crate) layout: RefCell<Option<Rc<Layout<'p>>>>,
}

impl<'p> Unit<'p> {
    pub fn record(&self, record: RecordId) -> Rc<RecordInfo<'p>> {
        self.records.borrow()[record.0 as usize].clone()
    }

    /// Whether it makes no more instances of class templates, which can name new ones for ever.
    pub fn is_full(&self) -> bool {
        self.records.borrow().len() >= MAX_RECORDS
    }

    /// Whether the class is one of our own models of a library.
    pub fn is_model(&self, record: RecordId) -> bool {
        self.project.models.contains(&self.record(record).definition.name_span.file)
    }

    pub(crate) fn plain_record(&self, definition: &'p Record, scope: Scope) -> Type {
        self.make_record(definition, scope, Rc::new([]), Rc::new([]))
    }

    pub(crate) fn make_record(
        &self,
        definition: &'p Record,
        outer: Scope,
        bindings: Bindings<'p>,
        args: Rc<[Arg<'p>]>,
    ) -> Type {
        self.record_ids.get_or((address(definition), outer, args.clone(), Written::default()), || {
            if !args.is_empty() && self.is_full() {
                return Type::UNKNOWN;
            }
            let id = RecordId(self.records.borrow().len() as u32);
            let scope = self.nest(self.bind(outer, bindings), ScopeKind::Record(id));
            self.records.borrow_mut().push(Rc::new(RecordInfo {
                name: definition.name.last().name,
                definition,
                args,
                scope,
                layout: RefCell::default(),
            }));
            self.intern(TypeKind::Record(id))
        })
    }

    pub(crate) fn instantiate(&self, template: &Template<'p>, args: &[Arg<'p>], written: Written) -> Type {
        let records = match template {
            Template::Alias(alias, scope) => {
                let bindings = self.bind_params(alias.template.as_deref().unwrap_or(&[]), args, *scope);
                return self.resolve_type(&alias.ty, self.bind(*scope, bindings));
            }
            Template::Records(records) => records,
        };
        let primary = records.first().filter(|(record, _)| record.name.last().args.is_none());
        let bindings =
            primary.map(|(record, scope)| self.bind_params(record.template.as_deref().unwrap_or(&[]), args, *scope));
        let args: Rc<[Arg<'p>]> = bindings.as_ref().map_or_else(|| args.into(), spread);
        let written = if records.len() > 1 { written } else { Written::default() };
        let key = (address(records[0].0) + 1, records[0].1, args.clone(), written);
        self.record_ids.get_or(key, || {
            let mut best: Option<((u32, i32), &'p Record, Scope, Bindings<'p>)> = None;
            let mut is_doubtful = false;
            for &(record, scope) in records.iter() {
                let Some(patterns) = &record.name.last().args else { continue };
                let mut deduction = Deduction::new(self, record.template.as_deref().unwrap_or(&[]), scope);
                let matched = deduction.match_list(patterns, &args);
                let (fit, merit) = if matched == Match::No { (matched, 0) } else { written.fit(record) };
                let rank = (deduction.specificity, merit);
                match matched.min(fit) {
                    Match::No => {}
                    Match::Maybe if primary.is_some_and(|(primary, _)| hands_out_shared_memory(primary)) => {}
                    // It is for a type that is not in sight, which is hardly one that has a specialisation of its own.
                    Match::Maybe if args.iter().all(|arg| self.is_simple(arg)) => is_doubtful = true,
                    Match::Maybe => return Type::UNKNOWN,
                    Match::Yes if best.as_ref().is_some_and(|best| best.0 >= rank) => {}
                    Match::Yes => best = Some((rank, record, scope, deduction.finish())),
                }
            }
            match (best, primary, bindings) {
                (None, ..) if is_doubtful => Type::UNKNOWN,
                (None, Some((record, _)), _) if self.may_be_specialised_later(record, &args) => Type::UNKNOWN,
                (None, Some((record, _)), _) if self.may_be_specialised_by_project(record, &args) => Type::UNKNOWN,
                (Some((_, record, scope, bindings)), ..) | (None, Some(&(record, scope)), Some(bindings)) => {
                    self.make_record(record, scope, bindings, args.clone())
                }
                _ => Type::UNKNOWN,
            }
        })
    }

    /// A number, an arithmetic type or a class that is no template's.
    fn is_simple(&self, arg: &Arg<'p>) -> bool {
        match arg {
            Arg::Type(ty) => match self.kind(*ty) {
                TypeKind::Record(record) => self.record(record).args.is_empty(),
                kind => matches!(kind, TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. }),
            },
            arg => matches!(arg, Arg::Value(_)),
        }
    }

    /// Whether a trait's arguments are still open, and a file that this one does not see specialises it.
    fn may_be_specialised_later(&self, primary: &'p Record, args: &[Arg<'p>]) -> bool {
        let is_open = |arg: &Arg| match arg {
            Arg::Type(ty) => self.is_placeholder(*ty),
            arg => matches!(arg, Arg::Unknown | Arg::Symbolic(_)),
        };
        let has_fields = primary.members.iter().any(|item| matches!(item, Item::Variable(field) if !field.is_static));
        let (sources, name, home) = (self.project.sources(), primary.name.last().name, primary.name_span.file);
        if has_fields || hands_out_shared_memory(primary) || !args.iter().any(is_open) || sources.is_builtin(home) {
            return false;
        }
        let visible = self.visible_from(self.root);
        let others = sources.files_mentioning(name).iter().filter(|file| !visible.contains(**file));
        let others = others.filter(|file| sources.included(**file).contains(&home));
        others.take(MAX_SPECIALISING_FILES).any(|file| self.specialises(*file, name))
    }

    /// A program may specialise a library's template for a class of its own, as it does `std::default_delete`. The
    /// library's models do not see the program.
    fn may_be_specialised_by_project(&self, primary: &'p Record, args: &[Arg<'p>]) -> bool {
        let (sources, name) = (self.project.sources(), primary.name.last().name);
        let [Arg::Type(ty)] = args else { return false };
        let Some(class) = self.as_record(*ty).filter(|_| sources.is_builtin(primary.name_span.file)) else {
            return false;
        };
        let visible = self.visible_from(self.root);
        let names_class = |file: &&FileId| sources.mentions(**file, self.record(class).name);
        let files = sources.files_mentioning(name).iter().filter(|file| visible.contains(**file)).filter(names_class);
        !self.is_model(class) && files.take(MAX_SPECIALISING_FILES).any(|file| self.specialises(*file, name))
    }

    fn specialises(&self, file: FileId, template: Symbol) -> bool {
        let mut declared = Vec::new();
        self.project.declarations(file, template, &mut declared);
        declared.iter().any(|it| matches!(it.item, Item::Record(record) if record.name.last().args.is_some()))
    }

    pub(crate) fn bases(&self, record: RecordId) -> Vec<Type> {
        let info = self.record(record);
        let outer = self.scope(info.scope).parent.unwrap_or(info.scope);
        let own = self.intern(TypeKind::Record(record));
        let resolve = |base: &'p TypeExpr| Some(self.resolve_type(base, outer)).filter(|base| *base != own);
        info.definition.bases.iter().map(|base| resolve(base).unwrap_or(Type::UNKNOWN)).collect()
    }

    /// The constructors that the class declares or inherits with `using`.
    pub fn constructors(&self, record: RecordId) -> Option<Rc<[Callable<'p>]>> {
        let found = self.members.get_or_recursive(
            (record, symbol!("$constructors")),
            || None,
            || {
                let info = self.record(record);
                let mut all = self.own_functions(record, info.name);
                for item in &info.definition.members {
                    if let Item::Using(path) = item
                        && let [.., class, name] = &path.segments[..]
                        && class.name == name.name
                        && let Some(base) = self.bases(record).first().and_then(|base| self.as_record(*base))
                    {
                        all.extend(self.constructors(base).iter().flat_map(|inherited| inherited.iter()));
                    }
                }
                (!all.is_empty()).then(|| Entity::Functions(all.into(), None))
            },
        );
        match found {
            Some(Entity::Functions(constructors, _)) => Some(constructors),
            _ => None,
        }
    }

    /// The functions of this name that the class itself declares.
    pub fn own_functions(&self, record: RecordId, name: Symbol) -> Vec<Callable<'p>> {
        let scope = self.record(record).scope;
        let file = self.home(scope).1;
        let members = self.own_members(record);
        let function = |item: &&'p Item| match *item {
            Item::Function(function) => Some(Callable { function, scope, owner: Some(record), file }),
            _ => None,
        };
        members.get(&name).into_iter().flatten().filter_map(function).collect()
    }

    /// Looks up `object.name`, with any template arguments as they resolve in `scope`.
    pub fn member_with_args(
        &self,
        record: RecordId,
        name: Symbol,
        args: Option<&'p [TemplateArg]>,
        scope: Scope,
    ) -> Entity<'p> {
        match (self.member(record, name), args) {
            (Some(Entity::Functions(functions, _)), Some(args)) => {
                Entity::Functions(functions, Some(self.template_args(args, scope)))
            }
            (found, _) => found.unwrap_or(Entity::Unknown),
        }
    }
}

/// Such a class is specialised only because each `extern __shared__` type needs a name of its own, so the primary
/// template stands for all.
fn hands_out_shared_memory(record: &Record) -> bool {
    let declares_it = |item: &Item| match item {
        Item::Function(function) => function.body.as_ref().is_some_and(|body| {
            [symbol!("extern"), symbol!("__shared__")].iter().all(|word| body.identifiers().contains(word))
        }),
        _ => false,
    };
    record.members.iter().all(|item| !matches!(item, Item::Variable(_))) && record.members.iter().any(declares_it)
}

pub(crate) fn spread<'p>(bindings: &Bindings<'p>) -> Rc<[Arg<'p>]> {
    let parts = bindings.iter().flat_map(|(_, arg)| match arg {
        Arg::Pack(pack) => &pack[..],
        arg => std::slice::from_ref(arg),
    });
    parts.cloned().collect()
}
