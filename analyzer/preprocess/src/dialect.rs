//! The compiler's macros that depend on the standard and on the GPU architecture.

use crate::{Architecture, Dialect, Features};

const CPP_11: u32 = 201103;
const CPP_14: u32 = 201402;
const CPP_17: u32 = 201703;
const CPP_20: u32 = 202002;
const C_17: u32 = 201710;
const DEFAULT_ARCHITECTURE: Architecture = Architecture::baseline(900);

/// Each feature-test macro's value from a standard on. Later rows win.
const FEATURE_TESTS: &[(u32, &str, u32)] = &[
    (CPP_11, "constexpr", 200704),
    (CPP_11, "lambdas", 200907),
    (CPP_11, "rvalue_references", 200610),
    (CPP_11, "variadic_templates", 200704),
    (CPP_14, "constexpr", 201304),
    (CPP_14, "generic_lambdas", 201304),
    (CPP_17, "constexpr", 201603),
    (CPP_17, "deduction_guides", 201703),
    (CPP_17, "fold_expressions", 201603),
    (CPP_17, "if_constexpr", 201606),
    (CPP_17, "inline_variables", 201606),
    (CPP_20, "concepts", 202002),
    (CPP_20, "consteval", 201811),
    (CPP_20, "constexpr", 202002),
    (CPP_20, "constinit", 201907),
    (CPP_20, "deduction_guides", 201907),
    (CPP_20, "generic_lambdas", 201707),
];

/// Each method gives lines of `#define`.
impl Dialect {
    pub(crate) fn c_macros(&self) -> String {
        match self.c_standard.unwrap_or(C_17) {
            0 => String::new(),
            version => format!("#define __STDC_VERSION__ {version}L\n"),
        }
    }

    pub(crate) fn cpp_macros(&self) -> String {
        let standard = self.cpp_standard.unwrap_or(CPP_17);
        let features = FEATURE_TESTS.iter().filter(|(since, ..)| *since <= standard);
        let features: String = features.map(|(_, name, value)| format!("#define __cpp_{name} {value}L\n")).collect();
        format!("#define __cplusplus {standard}L\n{features}")
    }

    /// Those that host code sees too.
    pub(crate) fn cuda_macros(&self) -> String {
        let mut all = Vec::from_iter(self.architectures.iter().copied().chain([self.newest()]));
        all.sort_unstable();
        all.dedup_by_key(|architecture| architecture.number);
        let list = Vec::from_iter(all.iter().map(|architecture| architecture.number.to_string()));
        format!("#define __CUDA_ARCH_LIST__ {}\n", list.join(","))
    }

    pub(crate) fn device_macros(&self) -> String {
        let Architecture { number, features } = self.newest();
        let mut text = format!("#define __CUDA_ARCH__ {number}\n");
        if features >= Features::Family {
            text += &format!("#define __CUDA_ARCH_FAMILY_SPECIFIC__ {number}\n");
        }
        if features == Features::Specific {
            text += &format!("#define __CUDA_ARCH_SPECIFIC__ {number}\n");
            text += &format!("#define __CUDA_ARCH_FEAT_SM{}_ALL 1\n", number / 10);
        }
        text
    }

    fn newest(&self) -> Architecture {
        self.architectures.iter().copied().max().unwrap_or(DEFAULT_ARCHITECTURE)
    }
}
