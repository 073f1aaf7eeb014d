//! Building a diagnostic: where the blame lies, and the words that rules share.

use crate::{Diagnostic, Fix, Label, Rule};
use cuda_lint_host::{Call, Context, Object, ObjectId, Signature, Site, Space, Value, Work, WorkKind};
use cuda_lint_preprocess::Span;

const LONGEST_QUOTE: usize = 48;

/// The user's line that is at fault, and the calls from there to where it goes wrong.
pub(crate) struct Blame {
    pub span: Span,
    inside: Vec<Label>,
    callers: Vec<Label>,
}

impl Blame {
    pub fn at(site: &Site) -> Blame {
        Blame::climb(site, |_| None)
    }

    /// Leaves each function that was simply handed the value, unless the `cause` lies in it too.
    pub fn of_value(site: &Site, cause: Option<&Site>, is_value: impl Fn(&Value) -> bool) -> Blame {
        Blame::climb(site, |call| {
            let is_innocent = cause.is_none_or(|cause| !cause.is_within(call));
            call.args.iter().find(|arg| is_innocent && is_value(&arg.value)).map(|arg| arg.span)
        })
    }

    /// Two numbers may be equal by chance, so this leaves a function only if the code reads that parameter.
    pub fn of_number(site: &Site, is_number: impl Fn(&Value) -> bool) -> Blame {
        let current = std::cell::Cell::new(site.span);
        Blame::climb(site, |call| {
            let is_read = |index| call.callee.is_model || call.callee.reads(index, current.get());
            let (_, arg) =
                call.args.iter().enumerate().find(|(index, arg)| is_number(&arg.value) && is_read(*index))?;
            current.set(arg.span);
            Some(arg.span)
        })
    }

    pub fn of_object(site: &Site, cause: Option<&Site>, object: ObjectId) -> Blame {
        Blame::of_value(site, cause, |value| value.points_into(object))
    }

    /// The place in this function's own text that leads to the site.
    pub fn within(site: &Site, function: &Signature) -> Blame {
        let is_inside = |span| function.body.is_some_and(|body| body.contains(span));
        let mut sites = std::iter::successors(Some(site), |site| Some(&site.call.as_ref()?.site));
        Blame::at(sites.find(|site| is_inside(site.span)).unwrap_or(site))
    }

    /// `handed` gives the caller's argument if the fault is the caller's.
    pub fn climb(start: &Site, handed: impl Fn(&std::rc::Rc<Call>) -> Option<Span>) -> Blame {
        let (mut site, mut inside) = (start.clone(), Vec::new());
        while let Some(call) = site.call.clone() {
            let Some(span) = handed(&call).or(call.callee.is_model.then_some(call.site.span)) else { break };
            if !call.callee.is_model {
                inside.insert(0, Label { span: site.span, text: format!("`{}` uses it here", call.callee.name) });
            }
            site = call.site.at(span);
        }
        let visible = site
            .calls()
            .filter(|call| !call.callee.is_model && call.site.call.as_ref().is_none_or(|outer| !outer.callee.is_model));
        let mut callers: Vec<_> = visible
            .take(3)
            .map(|call| Label { span: call.site.span, text: format!("in this call of `{}`", call.callee.name) })
            .collect();
        callers.reverse();
        Blame { span: site.span, inside, callers }
    }

    /// Whether the fault is written where it happens, so that an edit there mends it for every caller.
    pub fn is_direct(&self) -> bool {
        self.inside.is_empty()
    }
}

/// A diagnostic, and the memory that it is about.
pub(crate) struct Report {
    pub diagnostic: Diagnostic,
    pub subject: Option<ObjectId>,
    pub allocated: Option<Span>,
}

pub(crate) struct Finding {
    report: Report,
    calls: Vec<Label>,
}

impl Finding {
    pub fn new(rule: Rule, blame: Blame, message: impl Into<String>, label: impl Into<String>) -> Finding {
        let primary = Label { span: blame.span, text: label.into() };
        let diagnostic = Diagnostic {
            rule,
            message: message.into(),
            primary,
            related: Vec::new(),
            symptom: String::new(),
            help: String::new(),
            fix: None,
            consequences: Vec::new(),
            witness: None,
        };
        let calls = blame.callers.into_iter().chain(blame.inside).collect();
        Finding { report: Report { diagnostic, subject: None, allocated: None }, calls }
    }

    pub fn related(mut self, site: &Site, text: impl Into<String>) -> Finding {
        self.report.diagnostic.related.push(Label { span: site.visible().span, text: text.into() });
        self
    }

    pub fn about(mut self, object: &Object) -> Finding {
        self.report.subject = object.identity;
        self.report.allocated = object.origin.as_ref().map(|origin| origin.visible().span);
        self
    }

    /// Also shows where the memory comes from.
    pub fn origin(mut self, object: &Object) -> Finding {
        self = self.about(object);
        let Some(origin) = &object.origin else { return self };
        let text = match object.space {
            Space::Stack | Space::Global | Space::Symbol => format!("`{}` is declared here", object.name),
            _ if object.tensor.is_some() => format!("`{}` makes the tensor here", object.name),
            _ if let Some(kind) = object.handle_kind() => format!("the {} is created here", kind.noun()),
            space => format!("{} is allocated here", memory(space)),
        };
        self.related(origin, text)
    }

    pub fn work(self, work: &Work, does: &str) -> Finding {
        self.related(&work.site, format!("{} {does}", describe(work)))
    }

    pub fn fix(mut self, fix: Option<Fix>) -> Finding {
        self.report.diagnostic.fix = fix;
        self
    }

    pub fn explain(self, symptom: impl Into<String>, help: impl Into<String>) -> Option<Report> {
        let Finding { report: Report { mut diagnostic, subject, allocated }, calls } = self;
        diagnostic.related.extend(calls);
        let mut seen = vec![diagnostic.primary.span];
        diagnostic.related.retain(|label| {
            let is_new = !seen.contains(&label.span);
            seen.push(label.span);
            is_new
        });
        Some(Report {
            diagnostic: Diagnostic { symptom: symptom.into(), help: help.into(), ..diagnostic },
            subject,
            allocated,
        })
    }
}

pub(crate) fn memory(space: Space) -> &'static str {
    match space {
        Space::Device => "device memory",
        Space::Pinned => "pinned memory",
        Space::Managed => "managed memory",
        Space::Symbol => "a device variable",
        Space::Stack | Space::Global | Space::Heap => "host memory",
        Space::Unknown | Space::Handle => "memory",
    }
}

pub(crate) fn describe(work: &Work) -> String {
    match work.kind {
        WorkKind::Kernel => format!("the kernel `{}`", work.name),
        _ => format!("this `{}`", work.name),
    }
}

/// The source of an exact span.
pub(crate) fn source<'a>(context: &'a Context, span: Span) -> Option<&'a str> {
    let text = context.unit().project().sources().text(span.file).ok()?.as_str();
    text.get(span.start as usize..span.end as usize).filter(|_| span.exact)
}

/// The source in backticks, or other words where it is long or comes from a macro.
pub(crate) fn quote(context: &Context, span: Span, otherwise: &str) -> String {
    match source(context, span).filter(|text| text.len() <= LONGEST_QUOTE && !text.contains(['\n', '\r', '`'])) {
        Some(text) => format!("`{text}`"),
        None => otherwise.to_string(),
    }
}
