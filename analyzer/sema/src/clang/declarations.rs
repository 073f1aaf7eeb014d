//! Rewrites clang's declarations as C++ that needs no macro or other header.
//!
//! Only what our own resolver takes at face value is written: aliases, plain structs, enum types and
//! prototypes that have no overload. A type that is left out stays known by name alone.

use super::tree::{Cursor, Kind, Shape, Ty};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::path::Path;

/// Nothing declares it.
const UNKNOWN: &str = "__unknown";

/// Declarations by qualified name.
type Index<'t> = BTreeMap<String, Vec<Cursor<'t>>>;

struct Writer<'a, 't> {
    index: &'a Index<'t>,
    named: FxHashSet<String>,
    /// Classes and enums that the text names and does not yet define.
    wanted: Vec<(String, Cursor<'t>)>,
}

/// What is `mentioned` and declared in a file that we have not read, and the types that it needs.
pub(super) fn write(root: Cursor, mentioned: &FxHashSet<&str>, is_read: &dyn Fn(&Path) -> bool) -> String {
    let mut index = Index::new();
    collect(root, "", &mut index);
    let mut writer = Writer { index: &index, named: FxHashSet::default(), wanted: Vec::new() };
    let mut text = String::new();
    for (path, cursors) in &index {
        if mentioned.contains(split(path).1) && !cursors.iter().any(|cursor| is_read(&cursor.place().0)) {
            text.extend(writer.declaration(path, cursors).map(|declaration| within_namespace(path, &declaration)));
        }
    }
    while let Some((path, cursor)) = writer.wanted.pop() {
        text.extend(writer.definition(split(&path).1, cursor).map(|definition| within_namespace(&path, &definition)));
    }
    text
}

fn collect<'t>(scope: Cursor<'t>, prefix: &str, index: &mut Index<'t>) {
    for cursor in scope.children() {
        let name = cursor.name();
        match cursor.kind() {
            Kind::Linkage => collect(cursor, prefix, index),
            // We know more of the C++ library from our models, and from the name of its namespace.
            Kind::Namespace if is_identifier(&name) && name != "std" && !name.starts_with("__") => {
                collect(cursor, &format!("{prefix}{name}::"), index)
            }
            Kind::Namespace | Kind::Other => {}
            _ => index.entry(format!("{prefix}{name}")).or_default().push(cursor),
        }
    }
}

impl<'t> Writer<'_, 't> {
    fn declaration(&mut self, path: &str, cursors: &[Cursor<'t>]) -> Option<String> {
        let name = split(path).1;
        let cursor = *cursors.iter().find(|cursor| cursor.kind() == Kind::Alias).or(cursors.last())?;
        match cursor.kind() {
            _ if !cursor.is_valid() => None,
            // `typedef struct s s` adds nothing to the struct.
            Kind::Alias if cursors.iter().all(|other| is_type(*other)) => match cursor.underlying().shape() {
                Shape::Unknown => None,
                Shape::Declared(target) if self.name_of(target).is_none_or(|own| own == path) => None,
                _ => Some(format!("typedef {}", self.declare(cursor.underlying(), name.into())))
                    .filter(|_| cursors.iter().all(|other| other.kind() == Kind::Alias)),
            },
            Kind::Struct | Kind::Union | Kind::Enum => self.name_of(cursor).and(None),
            // What a CUDA call does follows from its name.
            Kind::Function if !name.starts_with("__") && !is_cuda_name(name) => {
                cursors.iter().all(|other| other.is_same(cursor)).then(|| self.prototype(name, cursor.ty()))
            }
            _ => None,
        }
    }

    fn prototype(&mut self, name: &str, ty: Ty<'t>) -> String {
        let (result, params, is_variadic) = ty.signature();
        let mut params: Vec<_> = params.into_iter().map(|param| self.declare(param, String::new())).collect();
        params.extend(is_variadic.then(|| "...".to_string()));
        let attribute = if ty.spelling().ends_with("__attribute__((noreturn))") { "[[noreturn]] " } else { "" };
        format!("{attribute}{}", self.declare(result, format!("{name}({})", params.join(", "))))
    }

    /// `declarator` with this type round it.
    fn declare(&mut self, ty: Ty<'t>, declarator: String) -> String {
        let (target, sign) = match ty.shape() {
            Shape::Builtin(name) => return format!("{name} {declarator}"),
            Shape::Unknown => return format!("{UNKNOWN} {declarator}"),
            Shape::Function => return format!("void {declarator}()"),
            Shape::Array(element, count) => {
                let count = count.map_or(String::new(), |count| count.to_string());
                return self.declare(element, format!("{declarator}[{count}]"));
            }
            Shape::Declared(cursor) => {
                let name = self.name_of(cursor).map_or(UNKNOWN.into(), |path| format!("::{path}"));
                return format!("{name} {declarator}");
            }
            Shape::Pointer(target) => (target, '*'),
            Shape::Reference(target) => (target, '&'),
        };
        let declarator = match target.shape() {
            Shape::Array(..) | Shape::Function => format!("({sign}{declarator})"),
            _ if target.is_const() => format!("const {sign}{declarator}"),
            _ => format!("{sign}{declarator}"),
        };
        self.declare(target, declarator)
    }

    /// The qualified name of a class or enum of a namespace, which will then be defined.
    fn name_of(&mut self, cursor: Cursor<'t>) -> Option<String> {
        // Unlike its cursor, the type of `typedef struct { … } name` has that name.
        let spelling = cursor.ty().canonical().spelling();
        let path =
            ["struct ", "union ", "enum "].iter().find_map(|tag| spelling.strip_prefix(tag)).unwrap_or(&spelling);
        let is_member = !matches!(cursor.parent().kind(), Kind::File | Kind::Namespace | Kind::Linkage);
        // `stat` is both a struct and a function, and to us a name has one meaning.
        let is_hidden = self.index.get(path).is_some_and(|others| others.iter().any(|other| !is_type(*other)));
        if is_member || is_hidden || !path.split("::").all(is_identifier) || path.starts_with("std::") {
            return None;
        }
        if self.named.insert(path.into()) {
            self.wanted.push((path.into(), cursor));
        }
        Some(path.into())
    }

    fn definition(&mut self, name: &str, cursor: Cursor<'t>) -> Option<String> {
        if cursor.kind() == Kind::Enum {
            return Some(format!("enum {name} : {} {{}}", self.declare(cursor.underlying(), String::new())));
        }
        let ty = cursor.ty();
        // Until it has a definition, a type's declaration may be any that only names it.
        let Shape::Declared(cursor) = ty.shape() else { return None };
        let runs_code = |member: &Cursor| matches!(member.kind(), Kind::Constructor | Kind::Base);
        if ty.size().is_none() || !ty.is_plain_data() || cursor.children().iter().any(runs_code) {
            return None;
        }
        let fields: String = ty.fields().into_iter().map(|field| self.field(field) + "; ").collect();
        let (tag, is_union) = if cursor.kind() == Kind::Union { ("union", true) } else { ("struct", false) };
        // With any attribute of alignment, we claim no size.
        let attribute = if has_natural_layout(ty, is_union) == Some(true) { "" } else { "alignas(1)" };
        Some(format!("{tag} {attribute} {name} {{ {fields}}}"))
    }

    fn field(&mut self, field: Cursor<'t>) -> String {
        let name = Some(field.name()).filter(|name| is_identifier(name)).unwrap_or_default();
        if let Shape::Declared(inner) = field.ty().shape()
            && self.name_of(inner).is_none()
            && let Some(definition) = self.definition("", inner)
        {
            return format!("{definition} {name}");
        }
        // An unnamed bit-field is only padding.
        if name.is_empty() { String::new() } else { self.declare(field.ty(), name) }
    }
}

/// Whether each field lies where it would with no attributes or pragmas.
fn has_natural_layout(record: Ty, is_union: bool) -> Option<bool> {
    let (mut size, mut widest) = (0u64, 1);
    for field in record.fields() {
        let ty = field.ty().canonical();
        let offset = if is_union { 0 } else { size.next_multiple_of(ty.alignment()?) };
        if field.offset()? != offset {
            return Some(false);
        }
        (size, widest) = (size.max(offset + ty.size()?), widest.max(ty.alignment()?));
    }
    Some(record.size()? == size.next_multiple_of(widest) && record.alignment()? == widest)
}

fn is_type(cursor: Cursor) -> bool {
    matches!(cursor.kind(), Kind::Struct | Kind::Union | Kind::Enum | Kind::Alias)
}

fn is_cuda_name(name: &str) -> bool {
    name.strip_prefix("cuda").or(name.strip_prefix("cu")).is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once("::").unwrap_or(("", path))
}

fn within_namespace(path: &str, declaration: &str) -> String {
    match split(path).0 {
        "" => format!("{declaration};\n"),
        namespace => format!("namespace {namespace} {{ {declaration}; }}\n"),
    }
}
