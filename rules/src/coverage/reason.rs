//! Why something was not checked, in words.

use cuda_lint_host as host;
use cuda_lint_kernel as kernel;
use cuda_lint_preprocess::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Host(host::Cause),
    Kernel(kernel::Cause),
    UnparsedStatement,
    LeftOut,
}

const SOURCE: &str = "put its source under the root, or name its folder with -I";
const CAST: &str = "call it directly, with arguments of its parameters' own types";

impl Reason {
    /// What was not checked, why, and what would help.
    pub fn words(self) -> [&'static str; 3] {
        match self {
            Reason::Host(host::Cause::Steps) => [
                "function",
                "its analysis passed the limit on steps, after which no callee was run with its arguments",
                "split the function",
            ],
            Reason::Host(host::Cause::Instances) => [
                "function",
                "its file passed the limit on instances of class templates, so further ones are unknown",
                "split the file",
            ],
            Reason::Host(host::Cause::Footprint(_)) => [
                "launch",
                "learning what the kernel reads and writes passed the limit on steps",
                "run it under compute-sanitizer",
            ],
            Reason::Host(host::Cause::UnseenKernel(_)) => [
                "launch",
                "its kernel is not found, is one of several overloads, or is chosen at run time",
                "launch it by name, and put its source under the root",
            ],
            Reason::Host(host::Cause::UnseenCallee(_)) => [
                "call",
                "GPU memory goes to a function whose source is not found",
                "if it frees, copies or waits, describe it under [models] in cuda-lint.toml; or put its source under the root",
            ],
            Reason::Host(host::Cause::UnknownCallee(_)) => {
                ["call", "GPU memory goes to one of several overloads, or through a function pointer", CAST]
            }
            Reason::Kernel(kernel::Cause::UnseenCallee(_)) => {
                ["call", "the device function's source is not found, and it may use memory or wait", SOURCE]
            }
            Reason::Kernel(kernel::Cause::UnknownCallee(_)) => {
                ["call", "it goes to one of several device functions, or through a function pointer", CAST]
            }
            Reason::Kernel(kernel::Cause::DeepCall(_)) => {
                ["call", "it is recursive, or passes the limit on call depth", "write the recursion as a loop"]
            }
            Reason::Kernel(kernel::Cause::Steps) => [
                "function",
                "its simulations in one file passed the limit on steps",
                "launch fewer of its instances from one file, or run it under compute-sanitizer",
            ],
            Reason::Kernel(kernel::Cause::InvalidLaunch) => [
                "launch",
                "with the sizes that were known or picked, its grid or block is out of range",
                "mend the launch, or assert the range of its sizes",
            ],
            Reason::Kernel(kernel::Cause::Jump) => [
                "statement",
                "the simulation ends at a `goto` or an inline jump that it cannot follow",
                "write the jump as a loop or an `if`",
            ],
            Reason::Kernel(kernel::Cause::UntakenBranch) => [
                "branch",
                "no simulated thread took one of its sides",
                "if arguments decide it, launch the kernel with constants that lead there, as in a test",
            ],
            Reason::Kernel(kernel::Cause::Unparsed) | Reason::UnparsedStatement => [
                "statement",
                "its syntax is not understood",
                "if it uses a macro from a missing header, give that with -I or -D",
            ],
            Reason::LeftOut => [
                "branch",
                "the preprocessor leaves this code out",
                "run again with its switch set by -D or -U; --show-settings lists the assumed ones",
            ],
        }
    }

    /// The callee or kernel that it concerns.
    pub fn name(self) -> Option<Symbol> {
        use {host::Cause as Host, kernel::Cause as Kernel};
        match self {
            Reason::Host(Host::Footprint(name) | Host::UnseenKernel(name))
            | Reason::Host(Host::UnseenCallee(name) | Host::UnknownCallee(name))
            | Reason::Kernel(Kernel::UnseenCallee(name) | Kernel::UnknownCallee(name) | Kernel::DeepCall(name)) => {
                Some(name).filter(|name| !name.is_empty())
            }
            _ => None,
        }
    }
}
