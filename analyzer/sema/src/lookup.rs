//! Name lookup: through scopes, then includes, then the files beside this one.

use crate::entity::{Arg, Callable, Entity, Global, Template};
use crate::project::{Declaration, declared_names, qualify};
use crate::scope::{Scope, ScopeKind};
use crate::types::{RecordId, Type, TypeKind};
use crate::unit::{Unit, address};
use cuda_lint_preprocess::{FileId, Symbol, View, symbol};
use cuda_lint_syntax::ast::{Enum, Init, Item, Path, Segment, TypeExpr};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

impl<'p> Unit<'p> {
    pub fn lookup(&self, path: &'p Path, scope: Scope) -> Entity<'p> {
        // Each local makes a new scope, so remembering a plain name would not pay. The outer scopes remember their own.
        if let ([Segment { name, args: None, .. }], false) = (&path.segments[..], path.global) {
            return self.unqualified(*name, false, scope);
        }
        self.paths.get_or_recursive(
            (address(path), scope),
            || Entity::Unknown,
            || self.bounded(|| self.lookup_segments(path.global, &path.segments, scope)).unwrap_or(Entity::Unknown),
        )
    }

    pub(crate) fn lookup_segments(&self, global: bool, segments: &'p [Segment], scope: Scope) -> Entity<'p> {
        let context = self.context(scope);
        let mut found = global.then(|| Entity::Namespace(symbol!("")));
        for segment in segments {
            let entity = match found {
                None => self.unqualified(segment.name, segment.args.is_some(), scope),
                Some(Entity::Namespace(namespace)) => self.namespace_member(namespace, segment.name, context),
                Some(Entity::Enum(ty, list, home)) => self.enumerator(ty, list, home, segment.name),
                Some(Entity::Type(ty)) => {
                    self.as_record(ty).and_then(|record| self.member(record, segment.name)).unwrap_or(Entity::Unknown)
                }
                Some(_) => return Entity::Unknown,
            };
            found = Some(self.apply_arguments(entity, segment, scope));
        }
        found.unwrap_or(Entity::Unknown)
    }

    /// Looks up a name that is not in the source, such as an operator's.
    pub fn lookup_name(&self, name: Symbol, scope: Scope) -> Entity<'p> {
        self.unqualified(name, false, scope)
    }

    fn unqualified(&self, name: Symbol, wants_template: bool, start: Scope) -> Entity<'p> {
        let context = self.context(start);
        let mut used = Vec::new();
        let mut scope = start;
        loop {
            scope = self.skip_other_locals(scope, name);
            let data = self.scope(scope);
            let outer = data.parent.unwrap_or(scope);
            match data.kind {
                ScopeKind::Local { id, variable, .. } => return Entity::Local(id, variable, scope),
                ScopeKind::Item(Item::UsingNamespace(path)) => used.push((path, outer)),
                ScopeKind::Item(item) if declared_names(item).any(|declared| declared == name) => {
                    // A record's members see the record; anything else must not see itself.
                    let home = if matches!(item, Item::Record(_) | Item::Enum(_)) { scope } else { outer };
                    return self.entity_of(name, &[(item, home)], None);
                }
                ScopeKind::Template(bindings) => {
                    if let Some((_, arg)) = bindings.iter().find(|(bound, _)| *bound == name) {
                        return entity_of_arg(arg);
                    }
                }
                ScopeKind::Record(record) => {
                    if self.record(record).name != name {
                        match self.member(record, name) {
                            // With arguments, a base's own name means its template.
                            Some(Entity::Type(_)) if wants_template => {}
                            Some(member) => return member,
                            None => {}
                        }
                    } else if !wants_template {
                        return Entity::Type(self.intern(TypeKind::Record(record)));
                    }
                }
                ScopeKind::Namespace(namespace, file) => {
                    // The made-up name of an unnamed type is in no file's text, so only its own file finds it.
                    let context = if name.starts_with('$') { file } else { context };
                    let found = self.in_namespaces.get_or_recursive(
                        (scope, context, name),
                        || Entity::Unknown,
                        || self.around_namespace(namespace, name, context),
                    );
                    let mut others = used.iter().filter_map(|(path, outer)| match self.lookup(path, *outer) {
                        Entity::Namespace(namespace) => Some(self.namespace_member(namespace, name, context)),
                        _ => None,
                    });
                    return match found {
                        Entity::Unknown => others.find(|found| !matches!(found, Entity::Unknown)).unwrap_or(found),
                        _ => found,
                    };
                }
                _ => {}
            }
            scope = outer;
        }
    }

    fn around_namespace(&self, namespace: Symbol, name: Symbol, context: FileId) -> Entity<'p> {
        let declared = self.declared(context, name);
        if declared.is_empty() {
            return self.beside(context, name);
        }
        let is_used = |other: &Declaration| {
            self.namespaces_in_use(context).contains(&other.namespace.rsplit("::").next().unwrap_or("").into())
        };
        let is_model = |other: &Declaration| self.project.sources().is_builtin(other.file);
        // Had the file included the library, `using namespace cv` would make `cuda::` ambiguous.
        let gives_way = |model: &Declaration| {
            matches!(model.item, Item::Namespace { .. })
                && is_model(model)
                && declared.iter().any(|own| !is_model(own) && is_used(own))
        };
        let mut enclosing = namespace.as_str();
        // Operators are found through their operands' namespaces, so all of them compete.
        while !name.starts_with("operator") {
            if let Some(found) = self.among(name, &declared, |other| other.namespace == enclosing && !gives_way(other))
            {
                return found;
            }
            if enclosing.is_empty() {
                break;
            }
            enclosing = enclosing.rsplit_once("::").map_or("", |(outer, _)| outer);
        }
        // Stands in for argument-dependent lookup.
        let is_function = |other: &Declaration| match other.item {
            Item::Function(_) if is_model(other) => other.namespace == "std",
            Item::Function(function) => name.starts_with("operator") || takes_class(function),
            _ => false,
        };
        let used = if name.starts_with("operator") { None } else { self.among(name, &declared, is_used) };
        used.or_else(|| self.among(name, &declared, is_function))
            .or_else(|| self.among(name, &declared, |other| self.is_framework_in_use(other, namespace, context)))
            .unwrap_or(Entity::Unknown)
    }

    fn is_repeated(&self, model: &Declaration, by: Symbol) -> bool {
        self.project.sources().is_builtin(model.file) && self.project.repeats(by, model.namespace)
    }

    /// Whether a model that several namespaces repeat is in sight: from within one, or through any header's `using`.
    fn is_framework_in_use(&self, model: &Declaration, from: Symbol, context: FileId) -> bool {
        let sources = self.project.sources();
        if !self.is_repeated(model, symbol!("torch"))
            || sources.is_builtin(context)
            || matches!(model.item, Item::Namespace { .. })
        {
            return false;
        }
        let is_in_use = |name: Symbol| name == model.namespace || self.is_repeated(model, name);
        let files = sources
            .included(context)
            .iter()
            .chain([&context])
            .filter(|file| sources.mentions(**file, symbol!("using")));
        let mut files = files.filter(|file| {
            [symbol!("at"), symbol!("torch"), symbol!("c10")].iter().any(|it| sources.mentions(**file, *it))
        });
        is_in_use(from.split("::").next().unwrap_or("").into())
            || files.any(|file| {
                self.project
                    .parsed(*file, View::Host)
                    .is_ok_and(|it| it.used_namespaces.iter().any(|it| is_in_use(*it)))
            })
    }

    fn namespace_member(&self, namespace: Symbol, name: Symbol, context: FileId) -> Entity<'p> {
        let find = || {
            let declared = self.declared(context, name);
            let inner = format!("{namespace}::");
            let used = self.namespaces_in_use(context);
            let reexported = |other: &Declaration| match other.namespace.strip_prefix(&inner) {
                Some(rest) => used.contains(&rest.into()),
                // The standard library repeats C's names.
                None => {
                    namespace == "std" && other.namespace.is_empty() && self.project.sources().is_builtin(other.file)
                }
            };
            self.among(name, &declared, |other| other.namespace == namespace)
                .or_else(|| self.among(name, &declared, reexported))
                .or_else(|| self.among(name, &declared, |other| self.is_repeated(other, namespace)))
                .unwrap_or(Entity::Unknown)
        };
        self.namespace_members.get_or_recursive((namespace, context, name), || Entity::Unknown, find)
    }

    /// A header that relies on its includer may use what one other file of its folder declares.
    fn beside(&self, context: FileId, name: Symbol) -> Entity<'p> {
        let sources = self.project.sources();
        if sources.is_builtin(context) || name.starts_with("cuda") || name.starts_with("__") {
            return Entity::Unknown;
        }

        let mut declared = Vec::new();
        for &file in sources.files_mentioning(name) {
            if self.project.are_neighbours(context, file)
                && (sources.included(file).contains(&context) || sources.path(file).extension().is_some_and(is_header))
            {
                self.project.declarations(file, name, &mut declared);
            }
        }
        if declared.iter().any(|other| other.file != declared[0].file) {
            return Entity::Unknown;
        }
        self.among(name, &declared, |other| other.namespace.is_empty()).unwrap_or(Entity::Unknown)
    }

    pub(crate) fn namespaces_in_use(&self, context: FileId) -> Rc<FxHashSet<Symbol>> {
        self.used_namespaces.get_or(context, || {
            let sources = self.project.sources();
            let own = |file: &&FileId| {
                // Parsing every header just for this would be dear, and libraries rarely do it.
                **file == context || self.project.distance(context, **file) <= 1
            };
            let included = if sources.is_builtin(context) { &[] } else { sources.included(context) };
            let files =
                included.iter().chain([&context]).filter(own).filter(|file| sources.mentions(**file, symbol!("using")));
            let parsed = files.filter_map(|file| self.project.parsed(*file, View::Host).ok());
            Rc::new(parsed.flat_map(|parsed| parsed.used_namespaces.iter().copied()).collect())
        })
    }

    /// Everything of this name that a file can see. Our models come last, but for what only libclang found.
    pub(crate) fn declared(&self, context: FileId, name: Symbol) -> Rc<[Declaration<'p>]> {
        self.declared.get_or((context, name), || {
            let sources = self.project.sources();
            let mut found = Vec::new();
            if !sources.is_builtin(context) {
                self.project.declarations(context, name, &mut found);
                let visible = self.visible_from(context);
                let own = self.project.files_declaring(name, |file| file != context && visible.contains(file));
                for file in own.chain(visible.outside.iter().copied().filter(|file| *file != context)) {
                    self.project.declarations(file, name, &mut found);
                }
            }
            let outside = self.outside.filter(|outside| found.is_empty() && [self.root, *outside].contains(&context));
            let own: Vec<_> = found.iter().map(|it| it.namespace).collect();
            for &model in self.project.models_declaring(name) {
                self.project.declarations(model, name, &mut found);
            }
            found.retain(|it| !self.project.fallbacks.contains(&it.file) || !own.contains(&it.namespace));
            if let Some(outside) = outside.filter(|_| found.iter().all(|model| model.namespace == "std")) {
                self.project.declarations(outside, name, &mut found);
            }
            found.into()
        })
    }

    fn among(
        &self,
        name: Symbol,
        declared: &[Declaration<'p>],
        keep: impl Fn(&Declaration<'p>) -> bool,
    ) -> Option<Entity<'p>> {
        let is_model = |declaration: &&Declaration| self.project.sources().is_builtin(declaration.file);
        let mut kept: Vec<_> =
            declared.iter().filter(|other| keep(other) && !is_member_definition(other.item)).collect();
        // A library's copy in the tree is far harder to follow than our model of it.
        let library = |other: &&Declaration| is_model(other) && !other.namespace.is_empty();
        if let Some(namespace) = kept.iter().find(|other| library(other)).map(|model| model.namespace) {
            let is_own = |other: &&Declaration| !is_model(other) && other.namespace != namespace;
            if kept.iter().any(is_own) { kept.retain(is_own) } else { kept.retain(is_model) }
        } else if kept.iter().any(|other| !is_model(other) && !matches!(other.item, Item::Function(_))) {
            kept.retain(|other| !is_model(other));
        }
        let namespace = kept.first()?.namespace;
        if matches!(kept[0].item, Item::Namespace { .. }) {
            return Some(Entity::Namespace(qualify(namespace, name)));
        }
        let items: Vec<_> =
            kept.iter().map(|kept| (kept.item, self.namespace_scope(kept.namespace, kept.file))).collect();
        Some(self.entity_of(name, &items, None))
    }

    /// A member of a record or of its bases.
    pub fn member(&self, record: RecordId, name: Symbol) -> Option<Entity<'p>> {
        self.members.get_or_recursive(
            (record, name),
            || None,
            || {
                if self.record(record).name == name {
                    return Some(Entity::Type(self.intern(TypeKind::Record(record))));
                }
                let scope = self.record(record).scope;
                let own = self.own_members(record);
                let items: Vec<_> = own.get(&name).into_iter().flatten().map(|item| (*item, scope)).collect();
                if items.iter().any(|(item, _)| !matches!(item, Item::Using(_))) {
                    return Some(self.entity_of(name, &items, Some(record)));
                }
                for unnamed in own.get(&symbol!("")).into_iter().flatten() {
                    if let Item::Variable(variable) = unnamed
                        && let Some(inner) = self.as_record(self.resolve_type(&variable.ty, scope))
                        && self.member(inner, name).is_some()
                    {
                        return Some(Entity::Field(record, name));
                    }
                }
                let bases = self.bases(record);
                self.bounded(|| {
                    bases.iter().filter_map(|base| self.as_record(*base)).find_map(|base| self.member(base, name))
                })?
            },
        )
    }

    pub(crate) fn own_members(&self, record: RecordId) -> Rc<FxHashMap<Symbol, Vec<&'p Item>>> {
        let definition = self.record(record).definition;
        self.member_items.get_or(address(definition), || {
            let mut members: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for item in &definition.members {
                declared_names(item).for_each(|name| members.entry(name).or_default().push(item));
            }
            Rc::new(members)
        })
    }

    /// What several declarations of one name in one scope amount to.
    fn entity_of(&self, name: Symbol, items: &[(&'p Item, Scope)], owner: Option<RecordId>) -> Entity<'p> {
        let (mut functions, mut records, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        let mut other = None;
        for &(item, scope) in items {
            match item {
                Item::Function(function) => {
                    functions.push(Callable { function, scope, owner, file: self.home(scope).1 })
                }
                Item::Record(record) => records.push((&**record, scope)),
                Item::Variable(variable) => variables.push(Global { variable, scope }),
                Item::Using(path) => match self.lookup(path, scope) {
                    Entity::Functions(more, _) => functions.extend(more.iter()),
                    Entity::Unknown => {}
                    entity => other = other.or(Some(entity)),
                },
                _ => other = other.or(Some(Entity::Unknown)),
            }
        }
        if !records.is_empty() {
            records.sort_by_key(|(record, _)| record.name.last().args.is_some());
            return match records[0] {
                (record, scope) if record.template.is_none() => Entity::Type(self.plain_record(record, scope)),
                _ => Entity::Template(Template::Records(records.into())),
            };
        }
        if !functions.is_empty() {
            return Entity::Functions(functions.into(), None);
        }
        let defined = |global: &&Global| !global.variable.is_extern || !matches!(global.variable.init, Init::None);
        if let Some(global) = variables.iter().find(defined).or(variables.first()) {
            return match owner {
                Some(record) if !global.variable.is_static => Entity::Field(record, name),
                _ => Entity::Global(*global),
            };
        }
        // An enum goes before the `typedef enum E E` that repeats its name.
        let list = items.iter().find(|(item, _)| matches!(item, Item::Enum(_)));
        match *list.unwrap_or(&items[0]) {
            (Item::Enum(list), scope) if list.name == name => Entity::Enum(self.enum_type(list, scope), list, scope),
            (Item::Enum(list), scope) => self.enumerator(self.enum_type(list, scope), list, scope, name),
            (Item::Alias(alias), scope) if alias.template.is_some() => Entity::Template(Template::Alias(alias, scope)),
            (Item::Alias(alias), scope) => match &alias.ty {
                TypeExpr::Named(path) if let list @ Entity::Enum(..) = self.lookup(path, scope) => list,
                ty => Entity::Type(self.resolve_type(ty, scope)),
            },
            (Item::NamespaceAlias { target, .. }, scope) => self.lookup(target, scope),
            _ => other.unwrap_or(Entity::Unknown),
        }
    }

    fn enum_type(&self, list: &'p Enum, scope: Scope) -> Type {
        let bytes = list.underlying.as_ref().and_then(|ty| self.size_of(self.resolve_type(ty, scope)));
        self.intern(TypeKind::Enum { name: list.name, bytes: bytes.unwrap_or(4) as u8 })
    }

    fn enumerator(&self, ty: Type, list: &'p Enum, scope: Scope, name: Symbol) -> Entity<'p> {
        let Some(index) = list.values.iter().position(|(value, _)| *value == name) else { return Entity::Unknown };
        let last_given =
            list.values[..=index].iter().enumerate().rev().find_map(|(at, (_, value))| Some((at, value.as_ref()?)));
        let value = match last_given {
            Some((at, given)) => self.constant(given, scope).map(|value| value.wrapping_add((index - at) as i64)),
            None => Some(index as i64),
        };
        value.map_or(Entity::Unknown, |value| Entity::Constant(value, ty))
    }
}

fn entity_of_arg<'p>(arg: &Arg<'p>) -> Entity<'p> {
    match arg {
        Arg::Unknown => Entity::Unknown,
        Arg::Type(ty) => Entity::Type(*ty),
        Arg::Value(value) => {
            Entity::Constant(*value, if i32::try_from(*value).is_ok() { Type::INT } else { Type::LONG })
        }
        Arg::Symbolic(name) => Entity::Symbolic(*name),
        Arg::Template(template) => Entity::Template(template.clone()),
        Arg::Pack(args) => Entity::Pack(args.clone()),
    }
}

fn is_header(extension: &std::ffi::OsStr) -> bool {
    extension.as_encoded_bytes().iter().any(|byte| byte.eq_ignore_ascii_case(&b'h'))
}

/// `A::f` is indexed under `f`, but declares no `f` in its namespace.
fn is_member_definition(item: &Item) -> bool {
    match item {
        Item::Function(function) => function.name.segments.len() > 1,
        Item::Variable(variable) => variable.name.segments.len() > 1,
        Item::Record(record) => record.name.segments.len() > 1,
        _ => false,
    }
}

/// The identifier that a file must contain to declare this name.
pub(crate) fn index_word(name: Symbol) -> Symbol {
    let special =
        name.starts_with("operator") && !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match name.strip_prefix('~') {
        Some(class) => class.into(),
        None if special => symbol!("operator"),
        None => name,
    }
}

/// Whether an argument could lead lookup to the function's namespace.
fn takes_class(function: &cuda_lint_syntax::ast::Function) -> bool {
    fn core(ty: &TypeExpr) -> &TypeExpr {
        match ty {
            TypeExpr::Const(inner)
            | TypeExpr::Pointer(inner)
            | TypeExpr::Reference(inner)
            | TypeExpr::RvalueReference(inner) => core(inner),
            other => other,
        }
    }
    let is_parameter = |name| function.templates.iter().flatten().any(|param| param.name == name);
    function.params.iter().any(|param| matches!(core(&param.ty), TypeExpr::Named(path) if !is_parameter(path.last().name) && !path.last().name.ends_with("_t")))
}
