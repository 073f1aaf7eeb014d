//! All models, by name.
//!
//! A line is `names(roles) effect flags`. Names are separated by blanks, `{a,b}` in one stands for each alternative,
//! and a last `*` for any ending. Each role says what an argument is; the last may end in `...` to cover the rest.

use crate::model::Model;
use crate::vocabulary::HandleKind;
use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const TABLES: &[&str] = &[
    include_str!("../tables/runtime.txt"),
    include_str!("../tables/driver.txt"),
    include_str!("../tables/thrust.txt"),
    include_str!("../tables/host.txt"),
    include_str!("../tables/libraries.txt"),
    include_str!("../tables/device.txt"),
];

/// The three spellings of one API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Runtime,
    Driver,
    Hip,
}

pub struct Models {
    by_name: FxHashMap<Symbol, Arc<Model>>,
    /// The qualified and the configured names, by their last part.
    by_last_part: FxHashMap<Symbol, Vec<Symbol>>,
    by_prefix: Vec<(String, Arc<Model>)>,
    /// Whether a call has matched each configured name.
    matched: FxHashMap<Symbol, AtomicBool>,
}

impl Default for Models {
    fn default() -> Self {
        let (by_name, by_last_part, by_prefix, matched) = Default::default();
        let mut models = Models { by_name, by_last_part, by_prefix, matched };
        let lines = TABLES.iter().flat_map(|table| table.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            models.describe(line).unwrap_or_else(|error| panic!("a table of models is wrong: {error}"));
        }
        let runtime = models.by_name.iter().filter_map(|(name, model)| Some((name.strip_prefix("cuda")?, model)));
        for (name, model) in Vec::from_iter(runtime.map(|(rest, model)| (format!("hip{rest}"), model.clone()))) {
            models.by_name.entry(name.as_str().into()).or_insert(model);
        }
        models
    }
}

impl Models {
    /// Adds a line in the tables' form. Only a configured one may replace a model.
    pub fn describe(&mut self, line: &str) -> Result<(), String> {
        let parts = line.split_once('(').and_then(|(names, rest)| Some((names, rest.split_once(')')?)));
        let (names, (roles, words)) = parts.ok_or_else(|| format!("no arguments in `{line}`"))?;
        let model = Arc::new(Model::parse(roles, words).map_err(|error| format!("{error} in `{line}`"))?);
        for name in names.split_whitespace().flat_map(alternatives) {
            if let Some(prefix) = name.strip_suffix('*').filter(|_| !model.configured) {
                self.by_prefix.push((prefix.into(), model.clone()));
                continue;
            }
            let (last, name) = (Symbol::from(name.rsplit("::").next().unwrap_or(&name)), Symbol::from(&name));
            if self.by_name.insert(name, model.clone()).is_some() && !model.configured {
                return Err(format!("`{name}` has two models"));
            }
            if model.configured || last != name {
                self.by_last_part.entry(last).or_default().push(name);
            }
            self.matched.extend(model.configured.then(|| (name, AtomicBool::new(false))));
        }
        Ok(())
    }

    pub fn get(&self, name: Symbol) -> Option<&Model> {
        self.by_name.get(&name).map(|model| &**model)
    }

    /// Whether a qualified or configured model ends in this name.
    pub fn has_qualified(&self, last: Symbol) -> bool {
        self.by_last_part.contains_key(&last)
    }

    /// The model of a function called `last`, whose qualified name is one of `names`. Either name may leave out its
    /// outer namespaces.
    pub fn find(&self, last: Symbol, names: &[String]) -> Option<(Symbol, &Model)> {
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with("::"));
        let matches = |model: &&Symbol| {
            let is_same = |name: &String| **model == **name || ends_with(name, model);
            names.iter().any(|name| is_same(name) || (name.contains("::") && ends_with(model, name)))
        };
        let qualified = self.by_last_part.get(&last).into_iter().flatten().filter(matches).max_by_key(|it| it.len());
        // The standard library repeats C's names.
        let is_plain = || names.iter().any(|name| last == name.strip_prefix("std::").unwrap_or(name));
        let name = qualified.copied().or_else(|| is_plain().then_some(last));
        if let Some(found) = name.and_then(|name| Some((name, self.get(name)?))) {
            self.matched.get(&found.0).inspect(|matched| matched.store(true, Ordering::Relaxed));
            return Some(found);
        }
        // A namespace that is merely in use says nothing of an undeclared name, so only the first name counts.
        self.of_family(names.first()?).map(|model| (last, model))
    }

    /// The model that a library's functions share.
    pub fn of_family(&self, name: &str) -> Option<&Model> {
        self.by_prefix.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, model)| &**model)
    }

    pub fn has_matched(&self, configured: Symbol) -> bool {
        self.matched.get(&configured).is_some_and(|matched| matched.load(Ordering::Relaxed))
    }

    /// Whether a name is that of a GPU library's function, or of one that the configuration describes.
    pub fn is_gpu_call(&self, name: Symbol) -> bool {
        let is_configured =
            || self.by_last_part.get(&name).into_iter().flatten().any(|it| self.matched.contains_key(it));
        self.get(name).map_or_else(|| is_cuda_call(&name) || is_configured(), |model| !model.on_host)
    }

    /// The last part of the name of each model for which [`Models::is_gpu_call`] holds, in no order.
    pub fn gpu_calls(&self) -> impl Iterator<Item = Symbol> {
        let all =
            self.by_name.iter().filter(|(name, model)| !model.on_host && (model.configured || !name.contains("::")));
        all.filter_map(|(name, _)| name.rsplit("::").next().map(Symbol::from))
    }

    /// The API that a function of the tables belongs to.
    pub fn dialect(&self, name: Symbol) -> Option<Dialect> {
        self.get(name).filter(|model| !model.on_host && !model.configured)?;
        match name.as_bytes() {
            [b'c', b'u', b'd', b'a', ..] => Some(Dialect::Runtime),
            [b'c', b'u', next, ..] if next.is_ascii_uppercase() => Some(Dialect::Driver),
            [b'h', b'i', b'p', ..] => Some(Dialect::Hip),
            _ => None,
        }
    }

    /// The function that destroys what this one makes: of those for its kind, the one whose name is most alike.
    pub fn destroyer(&self, maker: Symbol, kind: HandleKind) -> Option<Symbol> {
        let all = self.by_name.iter().filter(|(_, model)| model.releases() && model.handle_kind() == Some(kind));
        let shared = |name: &Symbol| name.bytes().zip(maker.bytes()).take_while(|(a, b)| a == b).count();
        all.map(|(name, _)| *name).min_by_key(|name| (usize::MAX - shared(name), name.len(), name.as_str()))
    }

    /// Whether the function is one of the runtime's that return a `cudaError_t`.
    pub fn returns_error(&self, name: Symbol) -> bool {
        name.starts_with("cuda") && self.get(name).is_some_and(|model| model.status)
    }
}

/// Whether a function's name has the form of the CUDA runtime's or driver's.
pub fn is_cuda_call(name: &str) -> bool {
    ["cuda", "cuMem", "cuLaunch", "cuStream", "cuEvent", "cuCtx", "cuModule", "cuDevice"].iter().any(|prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| *prefix != "cuda" || rest.starts_with(|first: char| first.is_ascii_uppercase()))
    })
}

/// Whether a member of `cudaDeviceProp`, or an attribute of a device, says if kernels can use pageable memory.
pub fn tells_pageable_access(name: &str) -> bool {
    const PREFIXES: [&str; 4] = [
        "pageableMemoryAccess",
        "cudaDevAttrPageableMemoryAccess",
        "hipDeviceAttributePageableMemoryAccess",
        "CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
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
    use crate::{Effect, Role};

    fn error(line: &str) -> String {
        Models::default().describe(line).unwrap_err()
    }

    #[test]
    fn alternatives_and_hip_spellings_are_listed() {
        let models = Models::default();
        for name in ["cudaMalloc", "hipMalloc", "cuMemAlloc_v2"] {
            let model = models.get(name.into()).unwrap();
            assert_eq!((model.effect, model.position(Role::Size)), (Effect::Allocate, Some(1)), "{name}");
        }
    }

    #[test]
    fn a_wrong_line_is_refused() {
        assert!(error("f(sise) allocate").contains("`sise`"));
        assert!(error("cudaFree(ptr) free device").contains("two models"));
        assert!(error("f(dst, size) copy").contains("needs the role Source"));
        assert!(error("f(ptr, event) free").contains("no use for the role Event"));
    }

    #[test]
    fn a_name_is_found_through_its_namespaces() {
        let models = Models::default();
        let found = |last: &str, name: &str| models.find(last.into(), &[name.into()]).map(|(_, model)| model.effect);
        assert_eq!(found("Sum", "cub::DeviceReduce::Sum"), Some(Effect::TwoPhaseWork));
        assert_eq!(found("malloc", "std::malloc"), Some(Effect::Allocate));
        assert_eq!(found("info", "spdlog::info"), Some(Effect::Log));
        assert_eq!((found("Sum", "Sum"), found("malloc", "pool::malloc")), (None, None));
    }
}
