//! What the names seen so far stand for, which settles most of the grammar's ambiguities.

use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Type,
    /// A variable or a constant.
    Value,
    /// A function, or a template that is not a type.
    Function,
    Concept,
    Unknown,
}

type Roles = FxHashMap<Symbol, Role>;

/// What a body that is parsed later knows of the place where it stands.
#[derive(Default)]
pub struct Surroundings {
    /// Set once the whole file is outlined.
    file: Option<Arc<OnceLock<Roles>>>,
    parameters: Box<[(Symbol, Role)]>,
}

struct Local {
    name: Symbol,
    role: Role,
    shadows: Option<usize>,
}

/// Locals and parameters are scoped exactly. All other names of a file share one table, in which a name
/// with two roles has none.
#[derive(Default)]
pub struct Names {
    file: Arc<OnceLock<Roles>>,
    seen: Roles,
    locals: Vec<Local>,
    visible: FxHashMap<Symbol, usize>,
    scope_start: usize,
}

impl Names {
    pub fn within(surroundings: &Surroundings) -> Self {
        let mut names = Self { file: surroundings.file.clone().unwrap_or_default(), ..Self::default() };
        for &(name, role) in &surroundings.parameters {
            names.declare_local(name, role);
        }
        names
    }

    pub fn surroundings(&self) -> Surroundings {
        const MOST: usize = 256;
        let nearest = &self.locals[self.locals.len().saturating_sub(MOST)..];
        let parameters = nearest.iter().map(|local| (local.name, local.role)).collect();
        Surroundings { file: Some(self.file.clone()), parameters }
    }

    /// Hands the file's names to its bodies.
    pub fn finish(self) {
        self.file.get_or_init(|| self.seen);
    }

    pub fn local(&self, name: Symbol) -> Option<Role> {
        self.visible.get(&name).map(|&index| self.locals[index].role)
    }

    pub fn in_innermost_scope(&self, name: Symbol) -> bool {
        self.visible.get(&name).is_some_and(|&index| index >= self.scope_start)
    }

    pub fn role(&self, name: Symbol) -> Role {
        self.local(name).unwrap_or_else(|| self.nonlocal(name))
    }

    pub fn nonlocal(&self, name: Symbol) -> Role {
        let known = self.seen.get(&name).or_else(|| self.file.get()?.get(&name)).copied();
        known.unwrap_or_else(|| if is_library_type(&name) { Role::Type } else { Role::Unknown })
    }

    /// An unknown name in the style of a macro.
    pub fn is_macro_like(&self, name: Symbol) -> bool {
        // A library's prefix may be of any case, as in `Py_BEGIN_ALLOW_THREADS`.
        let words = name
            .split_once('_')
            .map(|(_, rest)| rest)
            .filter(|rest| rest.trim_matches('_').contains('_'))
            .unwrap_or(&name);
        let capitals = words.len() > 2
            && !words.bytes().any(|byte| byte.is_ascii_lowercase())
            && (words.len() == name.len() || words.split('_').all(|word| word.len() > 2));
        // `__inline_hint__` and `_In_`, but not the type `__half_raw`.
        let reserved = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', .., b'_']);
        (capitals || reserved) && self.role(name) == Role::Unknown
    }

    pub fn declare(&mut self, name: Symbol, role: Role) {
        let known = self.seen.entry(name).or_insert(role);
        if *known != role {
            *known = Role::Unknown;
        }
    }

    pub fn declare_local(&mut self, name: Symbol, role: Role) {
        let shadows = self.visible.insert(name, self.locals.len());
        self.locals.push(Local { name, role, shadows });
    }

    /// Returns what `leave` needs.
    pub fn enter(&mut self) -> usize {
        std::mem::replace(&mut self.scope_start, self.locals.len())
    }

    pub fn leave(&mut self, outer_start: usize) {
        for local in self.locals.drain(self.scope_start..).rev() {
            match local.shadows {
                Some(index) => self.visible.insert(local.name, index),
                None => self.visible.remove(&local.name),
            };
        }
        self.scope_start = outer_start;
    }
}

/// Those that a template's parameter is commonly declared with.
pub fn is_standard_concept(name: &str) -> bool {
    ["able", "integral", "_iterator", "range", "_to", "_from", "_as", "_with", "_for", "regular"]
        .iter()
        .any(|ending| name.ends_with(ending))
        || matches!(name, "floating_point" | "predicate" | "totally_ordered" | "destructible" | "view")
}

/// Types from headers that a project does not hold.
fn is_library_type(name: &str) -> bool {
    let scalar = name.strip_suffix(['1', '2', '3', '4']).map(|vector| vector.strip_prefix('u').unwrap_or(vector));
    name.ends_with("_t")
        || matches!(name, "dim3" | "uint" | "uchar" | "ushort" | "ulong" | "FILE" | "CUdeviceptr")
        || matches!(name, "half" | "__half" | "__half2" | "__nv_bfloat16" | "__nv_bfloat162")
        || matches!(scalar, Some("char" | "short" | "int" | "long" | "longlong" | "half" | "float" | "double"))
}
