//! The builds of a program that are worth trying, the most faithful first.

use super::oracle::Oracle;
use super::report::{Storage, Witness};

pub const FLAGS: [&str; 3] = ["-w", "--expt-relaxed-constexpr", "--extended-lambda"];
/// A program's arguments for what its buffers hold and which block runs, and for how large its chosen sizes are.
const SETTINGS: [&[&str]; 4] = [&["random"], &["zeros"], &["ramp"], &["random", "last"]];
pub const SIZES: [Option<&str>; 3] = [None, Some("small"), Some("tiny")];
/// Of a larger grid, only the finding's block runs. A fault in shared memory shows in every block, and the tools
/// take long over each.
const MAX_BLOCKS_FOR_SHARED: i64 = 64;
const MAX_BLOCKS: i64 = 1 << 20;
const REGISTERS_OF_BLOCK: i64 = 1 << 16;
const REGISTERS_OF_THREAD: i64 = 255;

/// The macros that stand for template arguments which the finding leaves open.
pub const ANY_TYPE: &str = "ANY_TYPE";
pub const ANY_FLAG: &str = "ANY_FLAG";
pub const ANY_NUMBER: &str = "ANY_NUMBER";

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Build {
    pub is_one_block: bool,
    /// Without optimisation, which drops some accesses and moves others to another line.
    pub is_debug: bool,
    pub is_cpp20: bool,
    /// With every header of the kernel's file that this machine has.
    pub has_all_headers: bool,
    /// Other values than the program's own for those macros.
    pub defines: Vec<String>,
    /// The flag that keeps a large block within the registers that there are.
    register_limit: Option<String>,
}

impl Build {
    pub fn first(witness: &Witness, oracle: Option<Oracle>) -> Self {
        let most = if witness.overruns(Storage::Buffer).is_some() { MAX_BLOCKS } else { MAX_BLOCKS_FOR_SHARED };
        // Only that build can stop a long kernel early.
        let is_one_block = blocks(witness) > most || (blocks(witness) == 1 && oracle == Some(Oracle::Racecheck));
        // The project's build may need fewer registers than ours, which counts barriers or is not optimised.
        let threads = witness.block.iter().fold(1i64, |all, size| all.saturating_mul(*size)).clamp(1, 1024);
        let registers = REGISTERS_OF_BLOCK / ((threads + 127) / 128 * 128) / 8 * 8;
        let is_limited = registers < REGISTERS_OF_THREAD && witness.block_index.is_some();
        Self {
            is_one_block: is_one_block && witness.block_index.is_some(),
            register_limit: is_limited.then(|| format!("-maxrregcount={registers}")),
            ..Self::default()
        }
    }

    /// This build, and then what to try if no instance of it compiles.
    pub fn dialects(&self) -> [Self; 3] {
        [self.clone(), Self { is_cpp20: true, ..self.clone() }, Self { has_all_headers: true, ..self.clone() }]
    }

    /// This build with each choice of template arguments, its own first.
    pub fn instances(&self, witness: &Witness) -> Vec<Self> {
        let has =
            |name| witness.template_arguments.iter().any(|it| it.value.is_none() && stand_in(it.ty.as_deref()) == name);
        let mut all = vec![self.clone()];
        for (name, others) in [(ANY_FLAG, &["false"][..]), (ANY_NUMBER, &["4"]), (ANY_TYPE, &["int"])] {
            let with = |(build, value): (&Self, &&str)| Self {
                defines: [&build.defines[..], &[format!("-D{name}={value}")]].concat(),
                ..build.clone()
            };
            let more =
                others.iter().filter(|_| has(name)).flat_map(|value| all.iter().map(move |build| (build, value)));
            all.extend(Vec::from_iter(more.map(with)));
        }
        all
    }

    /// What to try once this has run and shown nothing.
    pub fn closer_looks(&self, witness: &Witness) -> Vec<Self> {
        let alone = Self { is_one_block: self.is_one_block || blocks(witness) > 1, ..self.clone() };
        let debug = Self { is_debug: true, ..alone.clone() };
        [alone, debug].into_iter().filter(|build| build != self).collect()
    }

    /// The cheapest build gets all of them.
    pub fn settings(&self, witness: &Witness) -> &'static [&'static [&'static str]] {
        match witness.block_index {
            None => &SETTINGS[..1],
            _ if self.is_debug || (!self.is_one_block && blocks(witness) > 1) => &SETTINGS[..1],
            Some([x, ..]) if x + 1 < witness.grid[0] && self.is_one_block => &SETTINGS,
            _ => &SETTINGS[..3],
        }
    }

    pub fn flags(&self) -> Vec<&str> {
        let mut flags = vec![
            if self.is_cpp20 { "-std=c++20" } else { "-std=c++17" },
            if self.is_debug { "-G" } else { "-lineinfo" },
        ];
        flags.extend(self.register_limit.as_deref());
        flags.extend(self.is_one_block.then_some("-DONE_BLOCK"));
        flags.extend(self.has_all_headers.then_some("-DALL_HEADERS"));
        flags.extend(self.defines.iter().map(String::as_str));
        flags
    }
}

/// For a template parameter with a value of this type, or for a type.
pub fn stand_in(ty: Option<&str>) -> &'static str {
    match ty {
        None => ANY_TYPE,
        Some("bool") => ANY_FLAG,
        Some(_) => ANY_NUMBER,
    }
}

fn blocks(witness: &Witness) -> i64 {
    witness.grid.iter().fold(1, |all, size| all.saturating_mul(*size))
}
