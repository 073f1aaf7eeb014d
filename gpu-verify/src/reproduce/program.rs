//! A finding as a standalone program: its kernel, and a `main` that makes the witness's launch.

use super::attempts::{self, ANY_FLAG, ANY_NUMBER, ANY_TYPE, Build, FLAGS};
use super::inputs::Inputs;
use super::oracle::Oracle;
use super::report::{Extract, Finding, Report, Storage, Witness};
use super::verdict::{Verdict, printable};

/// How every file of ours begins, after its comment sign.
pub const SIGNATURE: &str = "Written by gpu-verify reproduce.";
const LAUNCH: &str = include_str!("../../cuda/launch.cuh");
const ONE_BLOCK: &str = include_str!("../../cuda/one_block.cuh");
const OLD_SHUFFLES: &str = include_str!("../../cuda/old_shuffles.cuh");
const HEADERS: [&str; 6] = ["cstdint", "cstdio", "cstdlib", "cstring", "tuple", "type_traits"];
const MAX_NAME: usize = 48;
/// What a kernel gets without asking for more.
const PLAIN_SHARED_BYTES: i64 = 48 * 1024;

#[derive(Clone, Copy)]
pub struct Limits {
    /// A program's allocations take no more than this.
    pub memory_bytes: i64,
    /// After which a program ends itself, even if nothing is left to kill it.
    pub seconds: u32,
    pub allow_waits: bool,
}

impl Limits {
    pub const MEMORY_MIB: u32 = 2048;
    pub const SECONDS: u32 = 30;
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: i64::from(Self::MEMORY_MIB) << 20, seconds: Self::SECONDS, allow_waits: false }
    }
}

pub struct Program {
    /// Plain characters only.
    pub name: String,
    pub finding: Finding,
    /// Or why there is none.
    pub text: Result<String, String>,
    pub oracle: Option<Oracle>,
    /// Why it is not run.
    pub obstacle: Option<(Verdict, String)>,
    pub has_chosen_sizes: bool,
}

impl Program {
    pub fn all(Report(findings): Report, limits: Limits) -> Vec<Self> {
        findings.into_iter().zip(1..).map(|(finding, number)| Self::new(finding, number, limits)).collect()
    }

    fn new(finding: Finding, number: usize, limits: Limits) -> Self {
        let kernel = finding.witness.kernel.rsplit("::").next().unwrap_or_default();
        let plain = |text: &str| {
            String::from_iter(text.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(MAX_NAME))
        };
        let name = format!("{number:03}-{}-{}", plain(&finding.rule), plain(kernel));
        let oracle = Oracle::of(&finding);
        let inputs = Inputs::of(&finding.witness, matches!(oracle, Ok(Oracle::Racecheck | Oracle::Initcheck)));
        let exact_bytes = inputs.as_ref().map_or(0, |it| it.exact_bytes);
        let not_run = |reason: String| Some((Verdict::NotRun, reason));
        let obstacle = match oracle {
            Err(reason) => Some((Verdict::NoOracle, reason.into())),
            _ if finding.witness.may_hang && !limits.allow_waits => not_run("the kernel may spin or deadlock".into()),
            _ if exact_bytes > limits.memory_bytes / 2 => {
                not_run(format!("its buffer of {exact_bytes} bytes is more than half of --memory"))
            }
            Ok(_) => None,
        };
        let has_chosen_sizes = inputs.as_ref().is_ok_and(|it| it.has_chosen_sizes);
        let mut program =
            Self { name, finding, text: Ok(String::new()), oracle: oracle.ok(), obstacle, has_chosen_sizes };
        program.text = inputs.and_then(|inputs| program.write(&inputs, limits));
        program
    }

    pub fn needs_pytorch(&self) -> bool {
        matches!(self.finding.extract, Extract::Code { needs_pytorch: true, .. })
    }

    /// What goes in front of a program that does not compile without. They are many, and slow.
    pub fn all_headers(&self) -> String {
        let Extract::Code { other_headers, .. } = &self.finding.extract else { return String::new() };
        let is_plain = |name: &&String| name.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
        other_headers
            .iter()
            .filter(is_plain)
            .map(|it| format!("#if __has_include(<{it}>)\n#include <{it}>\n#endif\n"))
            .collect()
    }

    pub fn first_build(&self) -> Build {
        Build::first(&self.finding.witness, self.oracle)
    }

    /// What the program is started by, if anything.
    pub fn runner(&self) -> Vec<String> {
        self.oracle.map_or(Vec::new(), |oracle| oracle.arguments(&self.finding))
    }

    fn write(&self, inputs: &Inputs, limits: Limits) -> Result<String, String> {
        let (witness, name) = (&self.finding.witness, &self.name);
        let kernel = match &self.finding.extract {
            Extract::Code { code, .. } => code,
            Extract::Failed { error } => return Err(format!("the kernel cannot be extracted: {error}")),
        };
        let mut text = self.heading();
        text.extend(
            HEADERS
                .iter()
                .filter(|it| !kernel.contains(&format!("#include <{it}>\n")))
                .map(|it| format!("#include <{it}>\n")),
        );
        // Cooperative groups must see the block and the barriers as the kernel does. Other libraries have a `gridDim` of their own.
        let includes = Vec::from_iter(kernel.split_inclusive('\n').take_while(|line| line.starts_with("#include")));
        let (groups, others): (Vec<&str>, Vec<&str>) =
            includes.iter().partition(|it| it.contains("<cooperative_groups"));
        let mut words = kernel.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_old = words.any(|word| matches!(word, "__shfl" | "__shfl_up" | "__shfl_down" | "__shfl_xor"));
        let shuffles = if is_old { OLD_SHUFFLES } else { "" };
        text +=
            &[&others.concat(), &one_block(witness), &groups.concat(), shuffles, &kernel[includes.concat().len()..]]
                .concat();
        text += &format!("\n#line {} \"{name}.cu\"\n", text.lines().count() + 3);
        text += "#undef blockIdx\n#undef gridDim\n\n";
        text += &instance(witness)?;
        text += &format!(
            "\n#define SECONDS {}\n#define ROOM {}ULL\n#define ROOMY_BUFFERS {}\n\n",
            limits.seconds.saturating_add(1),
            limits.memory_bytes / 2,
            inputs.roomy_buffers + 1
        );
        text += LAUNCH;
        text += &format!(
            "\nnamespace gpu_verify {{\n\nstatic int reproduce() {{\n  Launch launch({});\n",
            pointer(witness)?
        );
        text += &inputs.statements;
        let (shared, block, grid) = (self.shared_bytes(), dim3(witness.block), dim3(witness.grid));
        text += &format!("  return launch.run({grid}, {block}, {shared});\n}}\n\n}}  // namespace gpu_verify\n\n");
        Ok(
            text + "int main(int count, char** options) {\n  gpu_verify::option_count = count, gpu_verify::options = options;\n  return gpu_verify::reproduce();\n}\n"
        )
    }

    fn heading(&self) -> String {
        let (Self { name, finding, .. }, runner) = (self, self.runner().join(" "));
        let mut lines = vec![SIGNATURE.into(), String::new(), finding.title(), finding.message.clone(), String::new()];
        let pytorch = if self.needs_pytorch() { " -I\"$TORCH/include\"" } else { "" };
        let flags = [&FLAGS[..], &self.first_build().flags()].concat().join(" ");
        lines.push(format!("  nvcc -arch=native {flags}{pytorch} {name}.cu -o {name}"));
        lines.push(if runner.is_empty() {
            format!("  ./{name}")
        } else {
            format!("  compute-sanitizer {runner} ./{name}")
        });
        if let Some((verdict, reason)) = &self.obstacle {
            let lead = if *verdict == Verdict::NotRun { "Take care" } else { "A run proves nothing" };
            lines.extend([String::new(), format!("{lead}: {reason}.")]);
        }
        String::from_iter(lines.iter().map(|line| format!("// {}", comment(line)).trim_end().to_owned() + "\n")) + "\n"
    }

    fn shared_bytes(&self) -> String {
        let witness = &self.finding.witness;
        match witness.shared_bytes {
            // More shared memory would hide the fault.
            None if witness.overruns(Storage::Array).is_some() || witness.block_index.is_none() => "0".into(),
            None => "launch.allow_shared()".into(),
            Some(bytes) if bytes > PLAIN_SHARED_BYTES / 2 && witness.block_index.is_some() => {
                format!("launch.allow_shared({bytes})")
            }
            Some(bytes) => bytes.to_string(),
        }
    }
}

fn dim3(sizes: [i64; 3]) -> String {
    let [x, y, z] = sizes.map(|size| size as u32);
    format!("dim3({x}, {y}, {z})")
}

fn one_block(witness: &Witness) -> String {
    let Some(index) = witness.block_index else { return String::new() };
    let list = |sizes: [i64; 3]| sizes.map(|size| (size as u32).to_string()).join(", ");
    format!("\n{}", ONE_BLOCK.replace("BLOCK_INDEX", &list(index)).replace("GRID_SIZE", &list(witness.grid)))
}

/// Names the kernel's instance in its own namespace, where its arguments' names mean what they did.
fn instance(witness: &Witness) -> Result<String, String> {
    if witness.definition.is_none() {
        return Ok("// The launch fails whichever kernel it names.\n__global__ void any_kernel() {}\nstatic auto* const gpu_verify_kernel = &any_kernel;\n".into());
    }
    let (mut text, mut arguments) = (String::new(), Vec::new());
    for argument in &witness.template_arguments {
        let stand_in = attempts::stand_in(argument.ty.as_deref());
        let default = match stand_in {
            ANY_TYPE => "float".into(),
            ANY_FLAG => "true".into(),
            _ => witness.block.iter().fold(1i64, |all, size| all.saturating_mul(*size)).to_string(),
        };
        arguments.push(match (&argument.value, &argument.ty) {
            (Some(value), _) => code(value)?.to_owned(),
            (None, Some(ty)) if stand_in == ANY_NUMBER && ty != "int" && ty != "T" => {
                format!("({}){stand_in}", code(ty)?)
            }
            _ => stand_in.to_owned(),
        });
        if argument.value.is_none() && !text.contains(stand_in) {
            text += &format!(
                "#ifndef {stand_in}  // The finding holds for any {}.\n#define {stand_in} {default}\n#endif\n",
                comment(&argument.name)
            );
        }
    }
    arguments.retain(|argument| !argument.is_empty());
    let list =
        if witness.template_arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
    let kernel = code(&witness.kernel)?;
    let definition = |name: &str| format!("static auto* const gpu_verify_kernel = &{name}{list};");
    Ok(match kernel.rsplit_once("::") {
        Some((namespace, name)) => format!("{text}namespace {namespace} {{ {} }}\n", definition(name)),
        None => format!("{text}{}\n", definition(kernel)),
    })
}

fn pointer(witness: &Witness) -> Result<String, String> {
    let namespace = witness.definition.as_ref().and_then(|_| witness.kernel.rsplit_once("::"));
    Ok(format!(
        "{}::gpu_verify_kernel",
        namespace.map_or(Ok(String::new()), |(it, _)| code(it).map(|it| format!("::{it}")))?
    ))
}

/// A name, a type or a member from the report, which can start no statement, comment, literal or directive.
pub fn code(text: &str) -> Result<&str, String> {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_$:<>,.*&-[]() ".contains(c));
    if is_plain { Ok(text) } else { Err(format!("`{text}` cannot be written as C++")) }
}

/// Text for the rest of a line that is a comment, in C++ or in a script. A last backslash would continue it.
pub fn comment(text: &str) -> String {
    let text = printable(text);
    if text.trim_end().ends_with('\\') || text.trim_end().ends_with("??/") { text + "." } else { text }
}
