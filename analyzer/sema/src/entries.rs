//! The functions that a file defines, each ready to be analysed with no caller.

use crate::entity::{Callable, Entity, Instance};
use crate::overload::own_template;
use crate::project::qualify;
use crate::records::spread;
use crate::scope::Scope;
use crate::types::{RecordId, Type};
use crate::unit::Unit;
use cuda_lint_preprocess::{FileId, View, symbol};
use cuda_lint_syntax::ast::{ExprKind, Function, Init, Item};
use std::rc::Rc;

impl<'p> Unit<'p> {
    /// Those that `wanted` accepts, in source order. Template parameters stay unbound.
    pub fn functions_of(&self, file: FileId, wanted: &mut dyn FnMut(&'p Function) -> bool) -> Vec<Rc<Instance<'p>>> {
        let mut found = Vec::new();
        if let Ok(parsed) = self.project.parsed(file, View::Host) {
            self.collect(&parsed.outline.items, self.namespace_scope(symbol!(""), file), None, wanted, &mut found);
        }
        found
    }

    /// The variables that a file defines in its namespaces, in source order.
    pub fn globals_of(&self, file: FileId) -> Vec<crate::Global<'p>> {
        let (mut found, mut open) = (Vec::new(), Vec::new());
        open.extend(
            self.project.parsed(file, View::Host).ok().map(|parsed| (symbol!(""), parsed.outline.items.iter())),
        );
        while let Some((namespace, items)) = open.last_mut() {
            let namespace = *namespace;
            match items.next() {
                Some(Item::Namespace { name, items }) => {
                    open.push((name.map_or(namespace, |name| qualify(namespace, name)), items.iter()))
                }
                Some(Item::Variable(variable)) if !variable.is_extern => {
                    found.push(crate::Global { variable, scope: self.namespace_scope(namespace, file) })
                }
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
        found
    }

    pub fn has_lambda(&self, init: &'p Init) -> bool {
        let (mut found, values) = (
            false,
            match init {
                Init::None => &[][..],
                Init::Value(value) => std::slice::from_ref(value),
                Init::Args(args) => args,
            },
        );
        values
            .iter()
            .for_each(|value| crate::visit_expr(value, &mut |expr| found |= matches!(expr.kind, ExprKind::Lambda(_))));
        found
    }

    fn collect(
        &self,
        items: &'p [Item],
        scope: Scope,
        owner: Option<RecordId>,
        wanted: &mut dyn FnMut(&'p Function) -> bool,
        found: &mut Vec<Rc<Instance<'p>>>,
    ) {
        let (namespace, file) = self.home(scope);
        for item in items {
            match item {
                Item::Namespace { name, items } => {
                    let inner = name.map_or(namespace, |name| qualify(namespace, name));
                    self.collect(items, self.namespace_scope(inner, file), None, wanted, found);
                }
                Item::Record(record) if defines_any(&record.members, wanted) => {
                    let bindings = self.placeholders(record.template.as_deref().unwrap_or(&[]));
                    let args = match &record.name.last().args {
                        Some(args) => self.template_args(args, self.bind(scope, bindings.clone())),
                        None => spread(&bindings),
                    };
                    if let Some(id) = self.as_record(self.make_record(record, scope, bindings, args)) {
                        self.collect(&record.members, self.record(id).scope, Some(id), wanted, found);
                    }
                }
                Item::Function(function) if function.body.is_some() && wanted(function) => {
                    found.push(self.entry(Callable { function, scope, owner, file }));
                }
                _ => {}
            }
        }
    }

    fn entry(&self, callable: Callable<'p>) -> Rc<Instance<'p>> {
        let Callable { function, scope, .. } = callable;
        let (name, qualifiers) =
            (function.name.last().name, &function.name.segments[..function.name.segments.len() - 1]);
        if qualifiers.is_empty() {
            return self.generic_instance(callable);
        }
        let of_class = function.templates.first().filter(|_| qualifiers.iter().any(|segment| segment.args.is_some()));
        let bindings = self.placeholders(of_class.map_or(&[], Vec::as_slice));
        match self.lookup_segments(function.name.global, qualifiers, self.bind(scope, bindings.clone())) {
            Entity::Namespace(namespace) => {
                self.generic_instance(Callable { scope: self.namespace_scope(namespace, callable.file), ..callable })
            }
            Entity::Type(ty) if let Some(owner) = self.as_record(ty) => {
                let scope = self.bind_in(self.record(owner).scope, self.context(scope), bindings);
                let defined = Callable { scope, owner: Some(owner), ..callable };
                let declared =
                    self.own_functions(owner, name).into_iter().find(|other| self.same_signature(*other, defined));
                self.generic_with(defined, declared)
            }
            _ => self.generic_instance(Callable { scope: self.bind(scope, bindings), ..callable }),
        }
    }

    /// The function with its own template parameters unbound.
    pub fn generic_instance(&self, callable: Callable<'p>) -> Rc<Instance<'p>> {
        self.generic_with(callable, None)
    }

    fn generic_with(&self, callable: Callable<'p>, prototype: Option<Callable<'p>>) -> Rc<Instance<'p>> {
        let bindings = self.placeholders(own_template(callable.function, callable.owner.is_some()));
        let scope = self.bind(callable.scope, bindings.clone());
        let params = callable.function.params.iter();
        let params = params.map(|param| match self.parameter_type(&param.ty, scope) {
            ty if !param.pack => ty,
            ty if self.referent(ty).is_some() => self.intern(crate::TypeKind::Reference(Type::UNKNOWN)),
            _ => Type::UNKNOWN,
        });
        self.instance(callable, &bindings, params.collect(), prototype)
    }

    /// A lambda as the function that it is, in the scope where it is written.
    pub fn lambda(&self, function: &'p Function, scope: Scope) -> Rc<[Callable<'p>]> {
        Rc::new([Callable { function, scope, owner: None, file: function.name_span.file }])
    }
}

/// That is far cheaper to ask than the class is to make.
fn defines_any<'p>(members: &'p [Item], wanted: &mut dyn FnMut(&'p Function) -> bool) -> bool {
    members.iter().any(|member| match member {
        Item::Record(record) => defines_any(&record.members, wanted),
        Item::Function(function) => function.body.is_some() && wanted(function),
        _ => false,
    })
}
