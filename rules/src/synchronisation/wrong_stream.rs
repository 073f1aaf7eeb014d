//! `wrong-stream`

use crate::finding::{Blame, Finding, source};
use crate::judge::Checker;
use crate::{Applicability, Diagnostic, Fix, Report, Rule, edits};
use cuda_lint_host::{
    Call, Context, Event, HeldStream, Issue, IssueKind, ObjectId, On, Opening, Pointer, Signature, Site, Slice, Slices,
    is_stream,
};
use cuda_lint_ir::{Body, Callee, Exit, Op, Program};
use cuda_lint_preprocess::Span;
use std::rc::Rc;

/// Only this much of the latest work is kept.
const MAX_KEPT: usize = 32;
const CURRENT: &str = "at::cuda::getCurrentCUDAStream()";
const SYMPTOM: &str =
    "unless that stream is ordered with the default one, this runs out of turn, and results are wrong with no error";

#[derive(Default)]
pub(crate) struct Streams {
    /// All of the run's work, in order.
    issued: Vec<Rc<Issue>>,
    /// Findings that wait for the run's end, since a later branch may show that the function has two modes.
    found: Vec<(Rc<Issue>, Report)>,
    /// The work on other streams that a finding names. Default work after it is one mistake.
    named: Vec<Span>,
    /// The work that has a twin on a stream, in another branch.
    alternatives: Vec<Span>,
    /// The last work before each of the latest waits.
    awaited: Vec<Rc<Issue>>,
}

#[derive(Clone, Default)]
struct Unwaited {
    /// The work since the last wait.
    work: Vec<Rc<Issue>>,
    /// The path has waited, and given another stream nothing since.
    is_settled: bool,
    /// That holds only until this call returns.
    settled_within: Option<Rc<Call>>,
}

impl Unwaited {
    fn settles(&self, site: &Site) -> bool {
        self.is_settled && self.settled_within.as_ref().is_none_or(|call| site.is_within(call))
    }

    fn wait(&mut self, within: Option<Rc<Call>>) {
        let lasts = self.is_settled && self.settled_within.is_none();
        *self = Unwaited { work: Vec::new(), is_settled: true, settled_within: within.filter(|_| !lasts) };
    }
}

impl Slice for Unwaited {
    /// A wait on either path counts.
    fn join(&mut self, other: &Self) {
        self.work.retain(|own| other.work.iter().any(|other| Rc::ptr_eq(own, other)));
        if other.is_settled && (!self.is_settled || other.settled_within.is_none()) {
            (self.is_settled, self.settled_within) = (true, other.settled_within.clone());
        }
    }
}

fn is_default(issue: &Issue) -> bool {
    matches!(issue.on, On::Omitted | On::Zero)
}

fn pointers(issue: &Issue) -> impl Iterator<Item = &Pointer> {
    issue.buffers.iter().filter_map(|buffer| buffer.value.as_pointer())
}

fn objects(issue: &Issue) -> impl Iterator<Item = ObjectId> {
    pointers(issue).map(|it| it.object)
}

impl Checker for Streams {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Waited => {
                self.awaited.drain(..self.awaited.len().saturating_sub(MAX_KEPT));
                self.awaited.extend(self.issued.last().cloned());
                slices.update(|it: &mut Unwaited| it.wait(context.call_that_waits_for_itself()))
            }
            Event::MayHaveWaited => slices.update(|it: &mut Unwaited| it.work.clear()),
            Event::Issue(issue) if issue.on != On::Unknown => {
                let issue = Rc::new(issue.clone());
                self.judge(&issue, slices.get().unwrap_or(&Unwaited::default()), context);
                slices.update(|it: &mut Unwaited| {
                    it.work.drain(..it.work.len().saturating_sub(MAX_KEPT - 1));
                    it.is_settled &= is_default(&issue) || issue.kind == IssueKind::Record;
                    it.work.push(issue.clone());
                });
                self.issued.drain(..self.issued.len().saturating_sub(8 * MAX_KEPT));
                self.issued.push(issue);
            }
            Event::Timed(start, stop) => return self.check_timing(start, stop, context),
            Event::RunEnds => {
                let found = self.found.drain(..).filter(|(issue, _)| !self.alternatives.contains(&issue.site.span));
                return found.map(|(_, report)| report).collect();
            }
            _ => {}
        }
        Vec::new()
    }
}

impl Streams {
    fn judge(&mut self, issue: &Rc<Issue>, path: &Unwaited, context: &Context) {
        let is_twin = |other: &&Rc<Issue>| {
            is_default(other) != is_default(issue)
                && (other.name, other.kind) == (issue.name, issue.kind)
                && other.site.span != issue.site.span
                && objects(other).eq(objects(issue))
                && !path.work.iter().any(|it| Rc::ptr_eq(it, other))
                && !path.settles(&issue.site)
        };
        if let Some(twin) = self.issued.iter().rev().take(2).find(is_twin) {
            self.alternatives.push(if is_default(issue) { issue } else { twin }.site.span);
        }
        let shares = |other: &&Rc<Issue>| {
            let is_only_read = |id| other.sources.contains(&id) && issue.sources.contains(&id);
            // Whoever writes 0 may mean to give that stream another part of the buffer.
            let may_be_part = issue.on == On::Zero || other.on == On::Zero;
            let meet = |a: &Pointer, b: &Pointer| a.object == b.object && (!may_be_part || a.offset == b.offset);
            pointers(other).any(|theirs| pointers(issue).any(|own| meet(own, theirs)) && !is_only_read(theirs.object))
        };
        let found = match issue.on {
            _ if matches!(issue.kind, IssueKind::Record | IssueKind::Upload) => None,
            On::Omitted | On::Zero if !path.settles(&issue.site) => {
                let other = path.work.iter().rfind(|it| it.on == On::Other && shares(it));
                let other = other.filter(|it| !self.named.contains(&it.site.span));
                self.named.extend(other.map(|it| it.site.span));
                check(issue, other.map(|it| &**it), context).map(|report| (issue.clone(), report))
            }
            On::Other => {
                let is_pending = |it: &Issue| context.pending().any(|work| work.site.span.contains(it.site.span));
                let is_unwaited = |it: &Issue| is_default(it) && is_pending(it);
                let earlier = path.work.iter().rfind(|it| is_unwaited(it) && shares(it));
                earlier.and_then(|earlier| Some((earlier.clone(), check(earlier, Some(issue), context)?)))
            }
            _ => None,
        };
        let is_new =
            |(issue, _): &(Rc<Issue>, Report)| self.found.iter().all(|(known, _)| known.site.span != issue.site.span);
        let found = found.filter(is_new);
        self.found.extend(found);
    }

    /// Two events on the default stream, with work between them that is all on other streams.
    fn check_timing(&self, start: &Site, stop: &Site, context: &Context) -> Vec<Report> {
        let position =
            |site: &Site| self.issued.iter().rposition(|it| it.kind == IssueKind::Record && it.site.span == site.span);
        let Some(timed) = position(start).zip(position(stop)).and_then(|(from, to)| self.issued.get(from..=to)) else {
            return Vec::new();
        };
        let [first, work @ .., last] = timed else { return Vec::new() };
        if first.on != On::Omitted
            || last.on != On::Omitted
            // What has been waited for is over before the second event, whatever its stream.
            || work.last().is_some_and(|work| self.awaited.iter().any(|it| Rc::ptr_eq(it, work)))
            || !work.iter().all(|it| matches!(it.on, On::Other | On::Own { blocking: false }))
        {
            return Vec::new();
        }
        let report = |work: &Rc<Issue>| {
            let message = format!("this event is recorded on the default stream, but `{}` runs on another", work.name);
            Finding::new(Rule::WrongStream, Blame::at(&last.site), message, "no stream is given")
                .related(&first.site, "so is the first event")
                .related(&work.site, "this is the work that they are to time")
                .fix(fix(&[first, last], context))
                .explain(
                    "unless that stream is ordered with the default one, the time leaves the work out",
                    "record both events on the work's stream",
                )
        };
        let work = work.iter().find(|it| it.kind != IssueKind::Record);
        let is_of_class = |it: &Issue| around(&it.site, context).any(|it| context.may_hold_blocking_stream(it));
        Vec::from_iter(work.filter(|it| !is_of_class(it)).and_then(report))
    }
}

/// The streams that the functions around a place have by then.
fn held(site: &Site, context: &Context) -> Vec<HeldStream> {
    let is_before = |it: &&HeldStream| it.is_parameter || it.span.end <= site.visible().span.start;
    around(site, context).flat_map(|function| function.streams.iter().filter(is_before).copied()).collect()
}

fn around<'a>(site: &'a Site, context: &'a Context) -> impl Iterator<Item = &'a Signature> {
    let site = site.visible();
    let functions = site.calls().map(|call| &*call.callee).chain([context.entry()]);
    functions.filter(|function| function.body.is_some_and(|body| body.contains(site.span)))
}

fn is_given_blocking(site: &Site, context: &Context) -> bool {
    let takes_stream = |function: &&Signature| function.streams.iter().any(|it| it.is_parameter);
    around(site, context).filter(takes_stream).any(|it| context.is_given_blocking_streams(it))
}

/// `other` is work on another stream that shares a buffer with it.
fn check(issue: &Issue, other: Option<&Issue>, context: &Context) -> Option<Report> {
    let may_be_ordered = |other: &Issue| {
        held(&other.site, context).is_empty()
            && around(&other.site, context).any(|it| context.may_hold_blocking_stream(it))
    };
    let other = other.filter(|other| !may_be_ordered(other) && !is_given_blocking(&other.site, context));
    let has_tensor = context.may_have_side_stream() && objects(issue).any(|id| context.object(id).tensor.is_some());
    let is_private =
        !issue.buffers.is_empty() && objects(issue).map(|id| context.object(id)).all(|it| it.distinct && !it.is_pooled);
    let is_meant_for_held = issue.on == On::Omitted && issue.kind != IssueKind::Download && !is_private;
    let stream = held(&issue.site, context).pop().filter(|_| is_meant_for_held);
    let has_no_reason = is_meant_for_held && !has_tensor && stream.is_none() && other.is_none();
    let carrier = around(&issue.site, context).filter(|_| has_no_reason).find_map(|it| context.ignored_carrier(it));
    let reason = match (stream, other) {
        _ if has_tensor => "its tensors belong to PyTorch's current stream".into(),
        (_, Some(other)) => format!("`{}` uses its buffer on another", other.name),
        (Some(stream), _) => format!("the function works on `{}`", stream.name),
        _ if !carrier?.is_parameter => format!("its class works on `{}`", carrier?.name),
        _ => format!("the function is given a stream in `{}`, which it never uses", carrier?.name),
    };
    if !has_tensor && stream.is_some_and(|it| it.is_parameter) && is_given_blocking(&issue.site, context) {
        return None;
    }
    let is_zero = |arg: &&cuda_lint_host::Argument| {
        issue.on == On::Zero && arg.value.is_null() && is_stream(context.unit(), arg.ty)
    };
    let blame = Blame::climb(&issue.site, |call| call.args.iter().find(is_zero).map(|arg| arg.span));
    let label = if issue.on == On::Zero { "the stream is 0" } else { "no stream is given" };
    let mut finding = Finding::new(
        Rule::WrongStream,
        blame,
        format!("`{}` runs on the default stream, but {reason}", issue.name),
        label,
    );
    if let Some(stream) = stream {
        finding = finding.related(&issue.site.visible().at(stream.span), "this is the stream");
    }
    if let Some(carrier) = carrier {
        finding = finding.related(&issue.site.visible().at(carrier.span), "this has the stream");
    }
    if let Some(other) = other {
        finding = finding.related(&other.site, "nothing orders it with this");
    }
    let help = match stream {
        _ if issue.kind == IssueKind::Unbound => {
            "first give its handle that stream, with the library's `SetStream`".into()
        }
        _ if issue.opening.is_none() && matches!(issue.kind, IssueKind::Transfer | IssueKind::Download) => {
            "use the call's `Async` form, on that stream".into()
        }
        Some(stream) => format!("pass `{}`", stream.name),
        None if let Some(member) = carrier.filter(|it| !it.is_parameter) => format!("pass `{}`", member.name),
        None if let Some(carrier) = carrier => format!("pass the stream of `{}`", carrier.name),
        None if has_tensor => format!("pass `{CURRENT}`"),
        None => "pass that stream, or order the two with an event".into(),
    };
    finding.fix(fix(&[issue], context)).explain(SYMPTOM, help)
}

/// It is unsafe, since other work on the default stream may rely on this being there.
fn fix(issues: &[&Issue], context: &Context) -> Option<Fix> {
    let site = Some(&issues[0].site).filter(|site| std::ptr::eq(site.visible(), *site))?;
    let is_in_scope = |stream: &HeldStream| {
        let between = source(context, Span { start: stream.span.end, end: site.span.start, ..stream.span });
        let mut depths = between.into_iter().flat_map(str::chars).scan(0, |depth, letter| {
            *depth += i32::from(letter == '{') - i32::from(letter == '}');
            Some(*depth)
        });
        stream.is_parameter || (between.is_some() && depths.all(|depth| depth >= 0))
    };
    let has_header = || context.unit().project().sources().mentions(site.span.file, "getCurrentCUDAStream".into());
    let name = match held(site, context)[..] {
        [only] if is_in_scope(&only) => only.name.as_str(),
        [] if has_header() && objects(issues[0]).any(|id| context.object(id).tensor.is_some()) => CURRENT,
        _ => return None,
    };
    let edit = |issue: &&Issue| {
        let (span, end, before) = match issue.opening.filter(|_| issue.on == On::Omitted)? {
            Opening::Chevrons(head, written) => (head, ">>>", if written == 2 { ", 0, " } else { ", " }),
            Opening::LastArgument => (issue.site.span, ")", ", "),
        };
        let text = source(context, span)?.strip_suffix(end)?.trim_end();
        let (at, before) = (span.start + text.len() as u32, if text.ends_with('(') { "" } else { before });
        (!text.lines().last()?.contains("//")).then_some(())?;
        edits::replace(
            Span { start: at, end: at, ..span },
            format!("{before}{name}"),
            format!("Pass `{name}`"),
            Applicability::Unsafe,
        )
    };
    let fixes = issues.iter().map(edit).collect::<Option<Vec<_>>>()?;
    fixes.into_iter().reduce(|first, next| Fix { edits: [first.edits, next.edits].concat(), ..first })
}

/// The current stream in a static variable, which keeps that of the first call.
pub(crate) fn check_statics<'a>(body: &'a Body, program: &'a Program) -> impl Iterator<Item = Diagnostic> + 'a {
    let initializers = body.blocks.iter().filter_map(|block| match block.exit {
        Exit::Branch { then, .. } if block.instrs.iter().any(|it| matches!(it.op, Op::IsFirstUse(_))) => {
            Some(&body.blocks[then])
        }
        _ => None,
    });
    initializers.flat_map(|block| &block.instrs).filter_map(|instr| {
        let Op::Call(call) = &instr.op else { return None };
        let Callee::Function(id) = call.callee else { return None };
        let function = program.function(id);
        (function.is_hidden && function.name == "getCurrentCUDAStream").then_some(())?;
        let blame = Blame::at(&Site { span: instr.span, call: None });
        Finding::new(
            Rule::WrongStream,
            blame,
            "the current stream is kept in a static variable",
            "this is asked for only on the first call",
        )
        .explain("later calls use the first caller's stream, and results are wrong with no error", "remove `static`")
        .map(|report| report.diagnostic)
    })
}
