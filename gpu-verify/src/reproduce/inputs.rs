//! The statements of `main` that give a kernel the witness's arguments, buffers and variables.

use std::collections::BTreeMap;

use super::program::{code, comment};
use super::report::{Named, Part, Storage, Value, Witness};

/// cuda-lint makes up powers of two from this one on.
const LEAST_MADE_UP: i64 = 512;
/// A smaller size that it picked for a launcher would not survive rounding.
const LEAST_ROUNDED: i64 = 128;
/// Pointers into a buffer that has room to spare stay together if they are at most this far apart.
const MAX_SPREAD: i64 = 1 << 22;
/// That of `cudaMalloc`, which a pointer keeps when it is moved.
const ALIGNMENT: i64 = 256;

#[derive(Default)]
pub struct Inputs {
    /// What follows the `Launch`.
    pub statements: String,
    pub roomy_buffers: usize,
    /// The bytes of the buffers that have their own size.
    pub exact_bytes: i64,
    pub has_chosen_sizes: bool,
    /// The fault does not depend on how the sizes compare.
    may_round: bool,
    /// The sizes of the buffers that the fault may overrun, by their numbers.
    exact: BTreeMap<usize, i64>,
    /// Each buffer's variable, and the offset that it stands for.
    buffers: BTreeMap<usize, (String, i64)>,
    /// Values come after all contents, which would overwrite them.
    values: String,
    pointers: usize,
}

impl Inputs {
    pub fn of(witness: &Witness, may_round: bool) -> Result<Self, String> {
        let mut inputs = Self { exact: overrun_buffers(witness), may_round, ..Self::default() };
        for (index, Named { name, ty, value }) in witness.arguments.iter().enumerate() {
            inputs.assign(&format!("launch.argument<{index}>()"), value, &format!("{ty} {name}"))?;
        }
        for Named { name, ty, value } in &witness.variables {
            inputs.assign(&format!("symbol(::{})", code(name)?), value, &format!("{ty} {name}"))?;
        }
        inputs.statements += &inputs.values;
        Ok(inputs)
    }

    fn assign(&mut self, place: &str, value: &Value, note: &str) -> Result<(), String> {
        let note = if note.is_empty() { String::new() } else { format!("  // {}", comment(note)) };
        match value {
            Value::Any => {
                self.roomy_buffers += 1;
                self.values += &format!("  any({place});{note}\n");
            }
            Value::Null => self.values += &format!("  set({place}, 0);{note}\n"),
            Value::Integer { value, chosen } => {
                let kind = match *value {
                    LEAST_MADE_UP.. if *chosen && value.count_ones() == 1 => Some("made_up"),
                    LEAST_ROUNDED.. if *chosen && self.may_round && value % 64 != 0 => Some("allowed"),
                    _ => None,
                };
                self.has_chosen_sizes |= kind.is_some();
                let number = kind.map_or(literal(*value), |kind| format!("{kind}({value})"));
                self.values += &format!("  set({place}, {number});{note}\n");
            }
            Value::Pointer { buffer, offset, contents, .. } => {
                let (name, (memory, length)) = (format!("pointer{}", self.pointers), self.memory(*buffer, *offset));
                self.pointers += 1;
                // A pointer that lies in a buffer is set after that is filled.
                self.statements += &format!("  auto* {name} = point({place}, {memory});{note}\n");
                self.statements.extend(length.map(|length| format!("  fill({name}{length});\n")));
                self.parts(&name, &name, contents)?;
            }
            Value::Aggregate { contents } => {
                self.values += &format!("  // {place}:{}\n", note.trim_start_matches("  //"));
                self.parts(place, &format!("&{place}"), contents)?;
            }
            Value::Function { function } => {
                let what = function.as_deref().map_or("a lambda".into(), |name| format!("the function `{name}`"));
                return Err(format!("the kernel is given {what}, which only its launcher can pass"));
            }
        }
        Ok(())
    }

    fn parts(&mut self, whole: &str, address: &str, parts: &[Part]) -> Result<(), String> {
        for Part { member, at, bytes, value } in parts {
            let ty = match (value, bytes) {
                (Value::Integer { .. }, 1 | 2 | 4 | 8) => format!("int{}_t", bytes * 8),
                _ => "char*".into(),
            };
            let place = match member {
                Some(member) => format!("{whole}{}", code(member)?),
                None => format!("at<{ty}>({address}, {at})"),
            };
            self.assign(&place, value, "")?;
        }
        Ok(())
    }

    /// Where a pointer points; and, if that memory is new, the last argument of its `fill`.
    fn memory(&mut self, buffer: usize, offset: i64) -> (String, Option<String>) {
        let exact = self.exact.get(&buffer).copied();
        let is_near = |(_, start): &&(String, i64)| exact.is_some() || offset.abs_diff(*start) <= MAX_SPREAD as u64;
        let known = self.buffers.get(&buffer).filter(is_near).cloned();
        let length = known.is_none().then(|| match exact {
            Some(size) => (0..size).contains(&offset).then(|| format!(", {}", size - offset)),
            None => Some(String::new()),
        });
        let (name, start) = known.unwrap_or_else(|| {
            let name = format!("buffer{}", self.pointers);
            let (made, start) = match exact {
                Some(size) => {
                    self.exact_bytes = self.exact_bytes.saturating_add(size);
                    (format!("allocate({size})"), 0)
                }
                None => {
                    self.roomy_buffers += 1;
                    ("roomy()".into(), offset - offset.rem_euclid(ALIGNMENT))
                }
            };
            self.statements += &format!("  char* {name} = {made};\n");
            self.buffers.insert(buffer, (name.clone(), start));
            (name, start)
        });
        let distance = offset.wrapping_sub(start);
        (if distance == 0 { name } else { format!("{name} + {}", literal(distance)) }, length.flatten())
    }
}

fn literal(value: i64) -> String {
    if value == i64::MIN { "INT64_MIN".into() } else { value.to_string() }
}

/// memcheck stops a kernel at its first fault, so the other buffers get more room than the launch gave them.
fn overrun_buffers(witness: &Witness) -> BTreeMap<usize, i64> {
    fn collect<'w>(name: &'w str, value: &'w Value, found: &mut Vec<(&'w str, usize, Option<i64>)>) {
        if let Value::Pointer { buffer, size, .. } = value {
            found.push((name, *buffer, *size));
        }
        if let Value::Pointer { contents, .. } | Value::Aggregate { contents } = value {
            for part in contents {
                let member = part.member.as_deref().and_then(|member| member.rsplit_once('.')?.1.split('[').next());
                collect(member.unwrap_or(name), &part.value, found);
            }
        }
    }
    let (Some(overrun), mut found) = (witness.overruns(Storage::Buffer), Vec::new()) else { return BTreeMap::new() };
    witness.arguments.iter().for_each(|argument| collect(&argument.name, &argument.value, &mut found));
    // With no allocation in sight, the size is the extent that the kernel is launched for.
    found.retain(|(name, _, size)| size.map_or(*name == overrun.name, |size| size == overrun.size));
    if found.iter().any(|(name, ..)| *name == overrun.name) {
        found.retain(|(name, ..)| *name == overrun.name);
    }
    found.into_iter().map(|(_, buffer, _)| (buffer, overrun.size)).collect()
}
