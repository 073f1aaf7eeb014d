//! Chooses the switches, such as `USE_CUDA`, that a build would have to define for the CUDA code to be live.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use ustr::UstrMap;

use super::{Graph, Header};
use crate::condition::{Facts, Unset, Value, evaluate};
use crate::environment::initial_macros;
use crate::macros::Macros;
use crate::names::{is_platform_macro, may_be_assumed};
use crate::outline::{Branch, Kind, Outline, Test};
use crate::walk::Error;
use crate::{FileId, Language, Problem, Sources, Symbol, TokenKind, View};

/// A round can reach the conditionals that the one before made live.
const MAX_ROUNDS: usize = 6;

/// Switches to turn on together, with their values.
type Candidate = Vec<(Symbol, i64)>;

struct Conditional<'a> {
    file: FileId,
    outline: &'a Outline,
    first: usize,
    /// The enclosing conditional, and the index of its branch's directive.
    parent: Option<(usize, usize)>,
    /// The directive indices of the branches that hold an `#error` directly.
    errors: Vec<usize>,
    /// An `#error` lies in it, directly or not.
    holds_error: bool,
    /// The names that its branches define directly, each with its branch's directive index.
    defines: Vec<(usize, Symbol)>,
    /// The directive indices of the branches that may be live. Empty if the conditional is itself dead.
    live: Vec<usize>,
    reachable: bool,
}

pub(super) struct Search<'a> {
    macros: Macros<'a>,
    knowledge: Knowledge<'a>,
    /// Enclosing ones come first.
    conditionals: Vec<Conditional<'a>>,
    /// The conditionals that test each name.
    testing: UstrMap<Vec<usize>>,
    /// How much more CUDA code is live under `#ifdef name` than in its other branch.
    unlocked: UstrMap<i64>,
    chosen: Candidate,
}

impl<'a> Search<'a> {
    pub fn new(sources: &'a Sources, files: impl Iterator<Item = FileId>) -> Self {
        let (assumed, settled) = Default::default();
        let mut search = Self {
            macros: initial_macros(sources, Language::Cuda, View::Device, sources.common_options()),
            knowledge: Knowledge { graph: sources.graph(), file: FileId(0), assumed, settled },
            conditionals: Vec::new(),
            testing: UstrMap::default(),
            unlocked: UstrMap::default(),
            chosen: Vec::new(),
        };
        files.for_each(|file| search.add_conditionals(file, sources.outline(file)));
        search
    }

    /// Turns on, most rewarding first, each switch that makes more CUDA code live than it makes dead.
    pub fn run(&mut self) -> Vec<(Symbol, i64)> {
        for _ in 0..MAX_ROUNDS {
            // At a limit, what has been chosen so far stands.
            if self.round() != Ok(true) {
                break;
            }
        }
        std::mem::take(&mut self.chosen)
    }

    /// The switches that the conditionals around an `#error` test, and that cost no CUDA code to turn on.
    pub fn open_switches(&mut self, (file, directive): Error) -> Vec<(Symbol, i64)> {
        let mut switches = Vec::new();
        for index in (0..self.conditionals.len()).rev() {
            let Conditional { file: own, outline, first, .. } = self.conditionals[index];
            if own == file && first < directive {
                let around = outline.branches(first).filter(|(at, branch)| *at < directive && directive < branch.end);
                switches.extend(around.flat_map(|(_, branch)| self.candidates(index, branch)).flatten());
            }
        }
        switches.retain(|&switch| self.gain(&vec![switch]).is_ok_and(|gain| gain >= 0));
        switches
    }

    fn add_conditionals(&mut self, file: FileId, outline: &'a Outline) {
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, directive) in outline.directives.iter().enumerate() {
            match &directive.kind {
                Kind::Branch(branch) => {
                    let continued = if branch.first { None } else { open.pop() };
                    let conditional = continued.map_or(self.conditionals.len(), |(conditional, _)| conditional);
                    if branch.first {
                        let (parent, errors, live) = (open.last().copied(), Vec::new(), Vec::new());
                        self.conditionals.push(Conditional {
                            file,
                            outline,
                            first: index,
                            parent,
                            errors,
                            live,
                            holds_error: false,
                            defines: Vec::new(),
                            reachable: false,
                        });
                    }
                    open.push((conditional, index));
                    if let Test::Defined { name, wanted: true } = branch.test {
                        let rest = outline.cuda_weight(branch.next, branch.end);
                        *self.unlocked.entry(name).or_default() +=
                            i64::from(outline.cuda_weight(index, branch.next) - rest);
                    }
                    for (name, _) in tested(&branch.test) {
                        self.testing.entry(name).or_default().push(conditional);
                    }
                }
                Kind::Endif => drop(open.pop()),
                Kind::Define(definition) => {
                    if let Some(&(conditional, branch)) = open.last() {
                        self.conditionals[conditional].defines.push((branch, definition.name));
                    }
                }
                Kind::Error => {
                    if let Some(&(conditional, branch)) = open.last() {
                        self.conditionals[conditional].errors.push(branch);
                    }
                    for &(conditional, _) in open.iter().rev() {
                        if std::mem::replace(&mut self.conditionals[conditional].holds_error, true) {
                            break;
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// A branch's own CUDA code, and that which it switches on by defining a name.
    fn weight(&self, conditional: usize, at: usize, branch: &Branch) -> i64 {
        let Conditional { outline, defines, .. } = &self.conditionals[conditional];
        let own = defines[defines.partition_point(|define| define.0 < at)..].iter().take_while(|define| define.0 == at);
        let unlocked = own.filter(|(_, name)| may_be_assumed(name)).filter_map(|(_, name)| self.unlocked.get(name));
        i64::from(outline.cuda_weight(at, branch.next)) + unlocked.sum::<i64>()
    }

    /// Whether it turned anything on.
    fn round(&mut self) -> Result<bool, Problem> {
        let (mut candidates, mut seen) = (Vec::new(), FxHashSet::default());
        for index in 0..self.conditionals.len() {
            let Conditional { outline, first, parent, holds_error, .. } = self.conditionals[index];
            let has_cuda = outline.branches(first).any(|(at, branch)| self.weight(index, at, branch) != 0);
            let matters = has_cuda || holds_error;

            let reachable =
                parent.is_none_or(|(parent, branch)| self.conditionals[parent].live.binary_search(&branch).is_ok());
            self.conditionals[index].reachable = reachable && matters;
            self.conditionals[index].live = match (reachable, matters) {
                (false, _) => Vec::new(),
                // Not worth deciding: any branch may be live.
                (true, false) => outline.branches(first).map(|(at, _)| at).collect(),
                (true, true) => self.outcome(index)?.live,
            };
            if reachable && has_cuda {
                let found = outline.branches(first).flat_map(|(_, branch)| self.candidates(index, branch));
                candidates.extend(found.filter(|candidate| seen.insert(candidate.clone())));
            }
        }
        let mut ranked = Vec::new();
        for candidate in candidates {
            ranked.push((self.gain(&candidate)?, candidate));
        }
        ranked.sort_by_key(|(gain, _)| Reverse(*gain));
        let before = self.knowledge.assumed.len();
        for (_, candidate) in ranked.into_iter().filter(|(gain, _)| *gain > 0) {
            if self.gain(&candidate)? > 0 {
                self.knowledge.assumed.extend(candidate.iter().copied());
                self.chosen.extend(candidate);
            }
        }
        Ok(self.knowledge.assumed.len() > before)
    }

    /// Each open switch of a test alone, and all of them together for a test with `&&`.
    fn candidates(&mut self, conditional: usize, branch: &Branch) -> Vec<Candidate> {
        self.knowledge.file = self.conditionals[conditional].file;
        let mut open = tested(&branch.test);
        open.retain(|&(name, _)| {
            let entry = self.macros.peek(name);
            entry.definition.is_none() && !entry.undefined && may_be_assumed(&name) && !self.knowledge.is_settled(name)
        });
        let mut candidates: Vec<_> = open.iter().map(|&switch| vec![switch]).collect();
        if let Test::Expression(items) = &branch.test {
            let negations = items.iter().enumerate().filter(|(_, item)| item.is("!"));
            let operand = |at: usize| items[at..].iter().take(4).find(|item| is_name(item.kind, &item.text));
            let negated: FxHashSet<_> = negations.filter_map(|(at, _)| Some(operand(at)?.text)).collect();
            open.retain(|(name, _)| !negated.contains(name));
        }
        candidates.extend((open.len() > 1).then_some(open));
        candidates
    }

    /// How much more CUDA code is live with `candidate`. Nothing, if it would reach an `#error`.
    fn gain(&mut self, candidate: &Candidate) -> Result<i64, Problem> {
        if candidate.iter().any(|(name, _)| self.knowledge.assumed.contains_key(name)) {
            return Ok(0);
        }
        let mut affected: Vec<_> = candidate.iter().flat_map(|(name, _)| &self.testing[name]).copied().collect();
        self.macros.spend(affected.len())?;
        affected.retain(|&index| self.conditionals[index].reachable);
        affected.sort_unstable();
        affected.dedup();
        let without = self.total(&affected)?;
        self.knowledge.assumed.extend(candidate.iter().copied());
        let with = self.total(&affected);
        for (name, _) in candidate {
            self.knowledge.assumed.remove(name);
        }
        let with = with?;
        Ok(if with.1 > without.1 { 0 } else { with.0 - without.0 })
    }

    /// The live CUDA weight of some conditionals, and how many of them reach an `#error`.
    fn total(&mut self, conditionals: &[usize]) -> Result<(i64, usize), Problem> {
        conditionals.iter().try_fold((0, 0), |(weight, errors), &index| {
            let outcome = self.outcome(index)?;
            Ok((weight + outcome.weight, errors + usize::from(outcome.fails)))
        })
    }

    fn outcome(&mut self, index: usize) -> Result<Outcome, Problem> {
        let Conditional { file, outline, first, ref errors, .. } = self.conditionals[index];
        self.knowledge.file = file;
        self.macros.spend(self.conditionals[index].defines.len())?;
        let mut outcome = Outcome { live: Vec::new(), weight: i64::MIN, fails: false };
        for (at, branch) in outline.branches(first) {
            self.macros.spend(1)?;
            self.macros.saw_view = false;
            let value = evaluate(&branch.test, &mut self.macros, &mut self.knowledge)?;
            let undecided = value.guessed || self.macros.saw_view;
            if undecided || value.is_true() {
                outcome.fails = !undecided && outcome.live.is_empty() && errors.binary_search(&at).is_ok();
                outcome.live.push(at);
                outcome.weight = outcome.weight.max(self.weight(index, at, branch));
                if !undecided {
                    return Ok(outcome);
                }
            }
        }
        Ok(Outcome { weight: outcome.weight.max(0), ..outcome })
    }
}

struct Outcome {
    live: Vec<usize>,
    /// Of the best branch that may be live.
    weight: i64,
    fails: bool,
}

/// Answers conditions without running the includes: what the code itself defines may go either way.
struct Knowledge<'a> {
    graph: &'a Graph,
    file: FileId,
    assumed: UstrMap<i64>,
    /// For each name, the files that may see a `#define` of it.
    settled: UstrMap<FxHashSet<FileId>>,
}

impl Knowledge<'_> {
    fn is_settled(&mut self, name: Symbol) -> bool {
        let (graph, file) = (self.graph, self.file);
        let definers = graph.definers(name);
        let seeing = || {
            let near = definers.iter().copied().filter(|&definer| graph.same_program(definer, file));
            graph.with_includes(graph.with_includers(near))
        };
        definers.binary_search(&file).is_ok() || self.settled.entry(name).or_insert_with(seeing).contains(&file)
    }
}

impl Facts for Knowledge<'_> {
    fn unset(&mut self, name: Symbol) -> Unset {
        if self.is_settled(name)
            && (!is_platform_macro(&name) || self.graph.definers(name).binary_search(&self.file).is_ok())
        {
            return Unset::Unknown;
        }
        self.assumed.get(&name).map_or(Unset::Undefined, |&value| Unset::Assumed(value))
    }

    fn has_include(&mut self, _: Header) -> Value {
        Value::GUESS
    }
}

fn is_name(kind: TokenKind, text: &str) -> bool {
    kind == TokenKind::Identifier && !matches!(text, "defined" | "true" | "false" | "and" | "or" | "not")
}

/// The names in a test, each with the value that it is compared with, or else 1.
fn tested(test: &Test) -> Vec<(Symbol, i64)> {
    let items = match test {
        Test::Expression(items) => items,
        Test::Defined { name, .. } => return vec![(*name, 1)],
        Test::Else => return Vec::new(),
    };
    let value = |at: usize| match &items[at + 1..] {
        [operator, number, ..] if number.kind == TokenKind::Number => match operator.text.as_str() {
            "==" | ">=" => Value::of_number(&number.text).number,
            ">" => Value::of_number(&number.text).number.saturating_add(1),
            _ => 1,
        },
        _ => 1,
    };
    let names = items.iter().enumerate().filter(|(_, item)| is_name(item.kind, &item.text));
    names.map(|(at, item)| (item.text, value(at))).collect()
}
