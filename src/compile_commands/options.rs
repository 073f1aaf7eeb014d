//! The options of nvcc, GCC, Clang and MSVC that bear on the analysis.

use cuda_lint_preprocess::Language;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Include,
    SystemInclude,
    ForcedInclude,
    /// A forced include that comes before the others.
    ForcedMacros,
    Define,
    Undefine,
    Language,
    /// MSVC's name for a file together with its language.
    FileIn(Language),
    Standard,
    /// nvcc's `-arch`, of which the last counts.
    Architecture,
    GenerateCode,
    AddArchitecture,
    RemoveArchitecture,
    RelocatableCode,
    DefaultStream,
    HostOptions,
    OptionsFile,
    /// Its value is not ours, even if it looks like a flag.
    Other,
}

/// Each option's name, and whether its value may follow with no `=`. The first that fits counts.
const OPTIONS: &[(&str, bool, Meaning)] = &[
    ("-I", true, Meaning::Include),
    ("-iquote", true, Meaning::Include),
    ("--include-path", false, Meaning::Include),
    ("--include-directory", false, Meaning::Include),
    ("-isystem", true, Meaning::SystemInclude),
    ("-idirafter", true, Meaning::SystemInclude),
    ("--system-include", false, Meaning::SystemInclude),
    ("-include-pch", false, Meaning::Other),
    ("-include", true, Meaning::ForcedInclude),
    ("--include", false, Meaning::ForcedInclude),
    ("--pre-include", false, Meaning::ForcedInclude),
    ("-imacros", true, Meaning::ForcedMacros),
    ("--imacros", true, Meaning::ForcedMacros),
    ("-D", true, Meaning::Define),
    ("--define-macro", false, Meaning::Define),
    ("-U", true, Meaning::Undefine),
    ("--undefine-macro", false, Meaning::Undefine),
    ("-x", true, Meaning::Language),
    ("--x", false, Meaning::Language),
    ("--language", false, Meaning::Language),
    ("-std", false, Meaning::Standard),
    ("--std", false, Meaning::Standard),
    ("-arch", false, Meaning::Architecture),
    ("--gpu-architecture", false, Meaning::Architecture),
    ("-gencode", false, Meaning::GenerateCode),
    ("--generate-code", false, Meaning::GenerateCode),
    ("--offload-arch", false, Meaning::AddArchitecture),
    ("--cuda-gpu-arch", false, Meaning::AddArchitecture),
    ("--no-offload-arch", false, Meaning::RemoveArchitecture),
    ("--no-cuda-gpu-arch", false, Meaning::RemoveArchitecture),
    ("-rdc", false, Meaning::RelocatableCode),
    ("--relocatable-device-code", false, Meaning::RelocatableCode),
    ("--default-stream", false, Meaning::DefaultStream),
    ("-default-stream", false, Meaning::DefaultStream),
    ("-fgpu-default-stream", false, Meaning::DefaultStream),
    ("-Xcompiler", false, Meaning::HostOptions),
    ("--compiler-options", false, Meaning::HostOptions),
    ("--options-file", false, Meaning::OptionsFile),
    ("-optf", false, Meaning::OptionsFile),
    ("@", true, Meaning::OptionsFile),
    ("-Xptxas", false, Meaning::Other),
    ("-Xlinker", false, Meaning::Other),
    ("-Xcudafe", false, Meaning::Other),
    ("-o", false, Meaning::Other),
];

/// Each starts with `/` or `-`, and its value may follow at once.
const MSVC_OPTIONS: &[(&str, Meaning)] = &[
    ("I", Meaning::Include),
    ("external:I", Meaning::SystemInclude),
    ("FI", Meaning::ForcedInclude),
    ("D", Meaning::Define),
    ("U", Meaning::Undefine),
    ("Tc", Meaning::FileIn(Language::C)),
    ("Tp", Meaning::FileIn(Language::Cpp)),
    ("std:", Meaning::Standard),
];

pub const RELOCATABLE_MACRO: &str = "__CUDACC_RDC__";

/// What an argument means, and its value if that is attached or implied.
pub fn option(argument: &str, is_msvc: bool) -> Option<(Meaning, Option<&str>)> {
    let msvc = argument.strip_prefix(['/', '-']).filter(|_| is_msvc).and_then(|word| match word {
        "TC" => Some((Meaning::Language, Some("c"))),
        "TP" => Some((Meaning::Language, Some("c++"))),
        _ => MSVC_OPTIONS.iter().find_map(|&(name, meaning)| {
            word.strip_prefix(name).map(|rest| (meaning, Some(rest).filter(|rest| !rest.is_empty())))
        }),
    });
    msvc.or_else(|| shorthand(argument).map(|(meaning, value)| (meaning, Some(value)))).or_else(|| {
        OPTIONS.iter().find_map(|&(name, joins, meaning)| match argument.strip_prefix(name)? {
            "" => Some((meaning, None)),
            rest => Some((meaning, Some(rest.strip_prefix('=').or(joins.then_some(rest))?))),
        })
    })
}

/// The options that take no value.
fn shorthand(argument: &str) -> Option<(Meaning, &'static str)> {
    match argument.strip_prefix("--").or(argument.strip_prefix('-'))? {
        "ansi" => Some((Meaning::Standard, "ansi")),
        "dc" | "device-c" => Some((Meaning::RelocatableCode, "true")),
        "extended-lambda" | "expt-extended-lambda" => Some((Meaning::Define, "__CUDACC_EXTENDED_LAMBDA__")),
        "expt-relaxed-constexpr" => Some((Meaning::Define, "__CUDACC_RELAXED_CONSTEXPR__")),
        _ => None,
    }
}
