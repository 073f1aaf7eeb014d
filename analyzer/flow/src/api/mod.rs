//! What library functions do, read from the tables beside this file.
//!
//! A line is `names(roles) effect flags`. Names are separated by blanks, and `{a,b}` in one stands for
//! each alternative. Each role says what an argument is; the last may end in `...` to cover the rest.

mod vocabulary;

pub use vocabulary::{Effect, Role};

use crate::event::Side;
use crate::memory::{Allocator, Space};
use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const TABLES: &[&str] = &[include_str!("runtime.txt"), include_str!("host.txt"), include_str!("libraries.txt")];

#[derive(Debug)]
pub struct Function {
    roles: Vec<Role>,
    repeats: bool,
    pub effect: Effect,
    pub space: Space,
    pub allocator: Allocator,
    /// The sides of a copy that has no `kind`.
    pub sides: (Side, Side),
    pub asynchronous: bool,
    /// It is ordered with the work of every stream.
    pub serial: bool,
    /// It returns a status, which is success unless the effect says otherwise.
    pub status: bool,
    pub zeroes: bool,
    /// It is one of the C or C++ library's, which a project may define for itself.
    pub on_host: bool,
    /// The user described it, so this goes before any body that we find.
    pub configured: bool,
}

impl Function {
    pub fn role(&self, index: usize) -> Role {
        self.roles.get(index).or(self.roles.last().filter(|_| self.repeats)).copied().unwrap_or(Role::Ignored)
    }

    pub fn arity(&self) -> usize {
        self.roles.len()
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|other| *other == role)
    }
}

/// The three spellings of one API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Runtime,
    Driver,
    Hip,
}

pub struct Api {
    functions: FxHashMap<Symbol, Arc<Function>>,
    /// The names that the configuration describes, by their last part.
    configured: FxHashMap<Symbol, Vec<Symbol>>,
}

impl Default for Api {
    fn default() -> Self {
        let mut api = Api { functions: FxHashMap::default(), configured: FxHashMap::default() };
        let lines = TABLES.iter().flat_map(|table| table.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            api.describe(line).unwrap_or_else(|error| panic!("the API table is wrong: {error}"));
        }
        api
    }
}

impl Api {
    /// Adds a line in the tables' form.
    pub fn describe(&mut self, line: &str) -> Result<(), String> {
        let parts = line.split_once('(').and_then(|(names, rest)| Some((names, rest.split_once(')')?)));
        let (names, (roles, words)) = parts.ok_or_else(|| format!("no arguments in `{line}`"))?;
        let mut words = words.split_whitespace();
        let unknown = |word: &str| format!("unknown word `{word}` in `{line}`");
        let effect = words.next().unwrap_or("");
        let mut function = Function {
            roles: Vec::new(),
            repeats: roles.ends_with("..."),
            effect: Effect::named(effect).ok_or_else(|| unknown(effect))?,
            space: Space::Unknown,
            allocator: Allocator::Library,
            sides: (Side::Any, Side::Any),
            asynchronous: false,
            serial: false,
            status: true,
            zeroes: false,
            on_host: false,
            configured: false,
        };
        for role in roles.trim_end_matches("...").split(',').map(str::trim).filter(|role| !role.is_empty()) {
            function.roles.push(Role::named(role).ok_or_else(|| unknown(role))?);
        }
        for word in words {
            match word {
                "device" => (function.space, function.allocator) = (Space::Device, Allocator::Device),
                "managed" => (function.space, function.allocator) = (Space::Managed, Allocator::Device),
                "pinned" => (function.space, function.allocator) = (Space::Pinned, Allocator::Pinned),
                "heap" => (function.space, function.allocator) = (Space::Heap, Allocator::Malloc),
                "library" => function.allocator = Allocator::Library,
                "to-device" => function.sides.0 = Side::Device,
                "to-host" => function.sides.0 = Side::Host,
                "to-symbol" => function.sides.0 = Side::Symbol,
                "from-device" => function.sides.1 = Side::Device,
                "from-host" => function.sides.1 = Side::Host,
                "from-symbol" => function.sides.1 = Side::Symbol,
                "async" => function.asynchronous = true,
                "serial" => function.serial = true,
                "configured" => function.configured = true,
                "zeroed" => function.zeroes = true,
                "value" => function.status = false,
                "host" => (function.status, function.on_host) = (false, true),
                _ => return Err(unknown(word)),
            }
        }
        let function = Arc::new(function);
        for name in names.split_whitespace().flat_map(alternatives) {
            if let Some(rest) = name.strip_prefix("cuda") {
                self.functions.entry(format!("hip{rest}").as_str().into()).or_insert_with(|| function.clone());
            }
            if function.configured {
                let last = name.rsplit("::").next().unwrap_or(&name);
                self.configured.entry(last.into()).or_default().push(name.as_str().into());
            }
            self.functions.insert(name.as_str().into(), function.clone());
        }
        Ok(())
    }

    pub(crate) fn get(&self, name: Symbol) -> Option<&Function> {
        self.functions.get(&name).map(|function| &**function)
    }

    /// The configuration's model of a function called `last`, whose qualified name is one of `names`.
    /// Either name may leave out its outer namespaces.
    pub(crate) fn configured(&self, last: Symbol, names: impl FnOnce() -> Vec<String>) -> Option<(Symbol, &Function)> {
        let (models, names) = (self.configured.get(&last)?, names());
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with("::"));
        let matches = |model: &&Symbol| {
            names.iter().any(|name| {
                **model == **name || ends_with(name, model) || (name.contains("::") && ends_with(model, name))
            })
        };
        let model = *models.iter().filter(matches).max_by_key(|model| model.len())?;
        Some((model, self.get(model)?))
    }

    /// Whether a name is that of a GPU library's function, or of one that the configuration describes.
    pub fn is_gpu_call(&self, name: Symbol) -> bool {
        self.get(name)
            .map_or_else(|| is_cuda_call(&name) || self.configured.contains_key(&name), |function| !function.on_host)
    }

    /// The API that a function of the tables belongs to.
    pub fn dialect(&self, name: Symbol) -> Option<Dialect> {
        self.get(name).filter(|function| !function.on_host && !function.configured)?;
        match name.as_bytes() {
            [b'c', b'u', b'd', b'a', ..] => Some(Dialect::Runtime),
            [b'c', b'u', next, ..] if next.is_ascii_uppercase() => Some(Dialect::Driver),
            [b'h', b'i', b'p', ..] => Some(Dialect::Hip),
            _ => None,
        }
    }

    /// The last part of the name of each function for which [`Api::is_gpu_call`] holds, in no order.
    pub fn gpu_calls(&self) -> impl Iterator<Item = Symbol> {
        let names = self
            .functions
            .iter()
            .filter(|(name, function)| !function.on_host && (function.configured || !name.contains("::")));
        names.filter_map(|(name, _)| name.rsplit("::").next().map(Symbol::from))
    }

    /// Whether it is a copy or memset, or unless `frees_aside` a free.
    pub(crate) fn moves_data(&self, name: Symbol, frees_aside: bool) -> bool {
        self.get(name).is_some_and(|function| {
            matches!(function.effect, Effect::Copy | Effect::Memset)
                || (function.effect == Effect::Free && !frees_aside)
        })
    }

    pub(crate) fn allocates_on_gpu(&self, name: Symbol) -> bool {
        self.get(name).is_some_and(|function| function.effect == Effect::Allocate && !function.on_host)
    }

    /// Whether the function is one of the runtime's that return a `cudaError_t`.
    pub fn returns_error(&self, name: Symbol) -> bool {
        name.starts_with("cuda") && self.get(name).is_some_and(|function| function.status)
    }
}

/// Whether a function's name has the form of the CUDA runtime's or driver's.
pub fn is_cuda_call(name: &str) -> bool {
    ["cuda", "cuMem", "cuLaunch", "cuStream", "cuEvent", "cuCtx", "cuModule", "cuDevice"].iter().any(|prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| *prefix != "cuda" || rest.starts_with(|first: char| first.is_ascii_uppercase()))
    })
}

/// Whether a function is named like those of NVIDIA's libraries in C, which take nothing by reference.
pub(crate) fn is_of_c_library(name: &str) -> bool {
    ["cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse"].iter().any(|prefix| {
        name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_uppercase()))
    })
}

fn alternatives(pattern: &str) -> Vec<String> {
    let Some((head, (choices, tail))) =
        pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
    else {
        return vec![pattern.to_string()];
    };
    choices.split(',').flat_map(|choice| alternatives(&format!("{head}{choice}{tail}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternatives_and_hip_spellings_are_listed() {
        let api = Api::default();
        for name in ["cudaMalloc", "hipMalloc", "cuMemAlloc_v2"] {
            let function = api.get(name.into()).unwrap();
            assert_eq!((function.effect, function.position(Role::Size)), (Effect::Allocate, Some(1)), "{name}");
        }
    }

    #[test]
    fn an_unknown_word_is_an_error() {
        assert!(Api::default().describe("f(sise) allocate").unwrap_err().contains("`sise`"));
    }
}
