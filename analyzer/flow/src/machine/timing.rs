//! Host clocks, and the GPU work that is pending when they are read.

use super::Machine;
use super::library::LibraryCall;
use super::operand::Operand;
use crate::event::Event;
use crate::site::Site;
use crate::streams::{Work, WorkKind};
use crate::value::Value;
use cuda_lint_models::Role;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use std::rc::Rc;

pub(super) struct Reading {
    site: Site,
    /// The id of the latest work before it.
    after: u32,
    pending: Vec<Rc<Work>>,
}

impl<'a, 'p> Machine<'a, 'p> {
    pub(super) fn read_clock(&mut self, call: &LibraryCall<'a, 'p>) -> Operand {
        let pending = self
            .state
            .streams
            .pending
            .iter()
            .filter(|work| work.was_issued(&self.world, &self.state))
            .cloned()
            .collect();
        self.readings.push(Reading { site: self.site(call.span), after: self.work_issued, pending });
        let time = Value::Time(self.readings.len() - 1);
        let Some(out) = call.get(Role::Write) else { return Operand::value(Type::UNKNOWN, time, call.span) };
        let whole = Operand::place(Type::UNKNOWN, out.value.clone(), out.span);
        for offset in [0, 8] {
            let part = self.part(&whole, offset, Type::LONG);
            self.write(&part, time.clone());
        }
        Operand::value(Type::INT, Value::int(0), call.span)
    }

    /// One reading of a clock is subtracted from another.
    pub(super) fn measure_time(&mut self, start: usize, stop: usize) {
        // Where events time the same work, the host clock is there to time the enqueueing.
        let has_events = self.readings[stop].pending.iter().any(|work| work.kind == WorkKind::Marker)
            || self.state.streams.events.iter().any(|(_, recorded)| {
                recorded.marker.id > self.readings[start].after && recorded.marker.id <= self.readings[stop].after + 1
            });
        if start < stop && !self.dead && self.kernel.is_none() {
            self.intervals.push((start, stop, has_events));
        }
    }

    pub(super) fn report_timings(&mut self) {
        self.dead = false;
        let unfinished = |start: &Reading, stop: &Reading| {
            let between = || stop.pending.iter().filter(|work| work.id > start.after && !work.waits_on_request);
            between()
                .find(|work| work.kind == WorkKind::Kernel)
                .or(between().find(|work| work.kind == WorkKind::Copy))
                .cloned()
        };
        let intervals = std::mem::take(&mut self.intervals);
        for &(start, stop, has_events) in &intervals {
            // So it is where the same start is also compared with a reading after the wait.
            let is_measured_again = intervals.iter().any(|&(other, later, _)| {
                other == start
                    && later > stop
                    && self.readings[later].after == self.readings[stop].after
                    && unfinished(&self.readings[start], &self.readings[later]).is_none()
            });
            let (from, to) = (&self.readings[start], &self.readings[stop]);
            if let Some(work) = unfinished(from, to).filter(|_| !has_events && !is_measured_again) {
                let (from, to) = (from.site.clone(), to.site.clone());
                self.emit(Event::Stopwatch { start: &from, stop: &to, work: &work });
            }
        }
    }

    /// Whether the statement after this one is an `if` with a wait in it.
    pub(super) fn waits_on_request(&self, span: Span) -> bool {
        let Some(body) = self
            .frames
            .last()
            .and_then(|frame| frame.instance.function.body.as_ref())
            .filter(|_| !self.readings.is_empty())
        else {
            return false;
        };
        let mut next = body
            .tokens()
            .iter()
            .skip_while(|token| token.span.start < span.end)
            .skip_while(|token| token.text != ";")
            .skip(1);
        next.next().is_some_and(|token| token.text == "if")
            && next.take(24).any(|token| token.text.ends_with("Synchronize"))
    }
}
