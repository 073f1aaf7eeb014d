//! How far a run looks beyond its own function.
//!
//! Every function is an entry of its own, so a call that is not followed loses only what the caller knows.

use super::Machine;
use super::operand::Operand;
use cuda_lint_sema::Instance;
use cuda_lint_syntax::Body;

const STEPS_PER_TOKEN: usize = 6;
const MAIN_STEPS: usize = 20_000;
const ENTRY_STEPS: usize = 2_500;
const FORWARDER_STEPS: usize = 1_200;
/// How many steps a call may take without using CUDA before the calls within it are no longer followed.
const PATIENCE: usize = 600;
/// No more real rounds start once a loop has cost this much.
const MAX_LOOP_STEPS: usize = 20_000;
/// A run that takes more steps than this is stopped.
pub(super) const MAX_STEPS: usize = 1_000_000;
/// The price of one step in resolving a name or type.
pub(super) const LOOKUP_STEPS: usize = 2;
const MAX_CALL_DEPTH: usize = 24;
const SMALL_TOKENS: usize = 24;
const THIN_TOKENS: usize = 200;

/// Counts of steps since the run began.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// Past it only thin wrappers are followed, and past twice as much nothing is.
    total: usize,
    /// The part of it that the entry's current call may use up.
    share: usize,
    /// Where a call that has shown no sign of CUDA stops being followed.
    patience: usize,
}

impl Budget {
    pub fn of(total: usize) -> Budget {
        Budget { total, share: total, patience: usize::MAX }
    }

    pub fn with_endless_patience(self) -> Budget {
        Budget { patience: usize::MAX, ..self }
    }
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn budget_for(&self, entry: &Instance<'p>) -> Budget {
        let own = entry.function.body.as_ref().map_or(0, |body| body.tokens().len());
        Budget::of(match () {
            _ if self.stores.is_some() => own + FORWARDER_STEPS,
            _ if self.from_main => STEPS_PER_TOKEN * own + MAIN_STEPS,
            _ if self.analyzer.uses_cuda(entry.function) => STEPS_PER_TOKEN * own + ENTRY_STEPS,
            _ => 2 * own + FORWARDER_STEPS,
        })
    }

    /// Resolving templates can cost far more than running the code that names them.
    pub(super) fn charge_lookups(&mut self) {
        let work = self.unit.work();
        self.steps += LOOKUP_STEPS * (work - std::mem::replace(&mut self.charged, work));
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps > self.kernel.as_ref().map_or(self.budget.share, |kernel| kernel.last_step)
    }

    /// Whether the run has taken fewer steps than this many whole budgets.
    pub(super) fn is_within(&self, budgets: usize) -> bool {
        self.steps < budgets * self.budget.total
    }

    pub(super) fn must_stop(&self) -> bool {
        self.steps > MAX_STEPS || self.world.next_object().0 as usize > crate::memory::CAPACITY / 2
    }

    pub(super) fn affords_round(&self, done: i64, first_step: usize) -> bool {
        let spent = self.steps - first_step;
        match done {
            // The second round is the one that meets what the first has freed.
            1 if self.frames.len() == 1 => self.is_within(2),
            1 => spent <= MAX_LOOP_STEPS && !self.is_exhausted(),
            // The code after the loop needs its share too.
            _ => spent <= MAX_LOOP_STEPS.min(self.budget.share.saturating_sub(first_step) / 2),
        }
    }

    /// Runs a call that is followed, on its share of the budget.
    pub(super) fn within_share<T>(&mut self, callee: &Instance<'p>, call: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, gpu_calls) = (self.budget, self.gpu_calls);
        self.budget.patience = match self.analyzer.uses_cuda(callee.function) {
            true => usize::MAX,
            false => outer.patience.min(self.steps + PATIENCE),
        };
        if self.frames.len() == 1 {
            // Later calls need their share too.
            self.budget.share = self.steps + outer.total.saturating_sub(self.steps) * 3 / 4;
        }
        self.nesting += 1;
        let result = call(self);
        self.nesting -= 1;
        let renewed = if self.gpu_calls > gpu_calls { self.steps + PATIENCE } else { 0 };
        self.budget = Budget { patience: outer.patience.max(renewed), ..outer };
        result
    }

    pub(super) fn affords_call(&mut self, callee: &Instance<'p>, body: &Body, args: &[Operand]) -> bool {
        let Budget { total, patience, .. } = self.budget;
        let size = body.tokens().len();
        let is_light = size < SMALL_TOKENS || self.unit.project().sources().is_builtin(callee.file);
        let is_oversized = !is_light && self.is_oversized(callee, size);
        let is_near = self.frames.len() <= 2;
        let is_handed_gpu_memory = (self.steps > patience.min(total / 2) || is_oversized)
            && is_near
            && args.iter().any(|arg| self.is_gpu_pointer(arg));
        let concerns_gpu = is_handed_gpu_memory || self.analyzer.uses_cuda(callee.function);

        // The second half of the budget is kept for calls that may reach CUDA.
        if (self.steps > patience || (2 * self.steps > total && self.kernel.is_none()))
            && !is_light
            && !concerns_gpu
            && (self.stores.is_some() || !self.analyzer.is_gpu_name(callee.name()))
        {
            return false;
        }
        // A thin wrapper costs little, and not following it would lose the pointers that it is given.
        let is_thin = is_light || (size < THIN_TOKENS && is_near && concerns_gpu);
        let fits = !self.is_exhausted() && (!is_oversized || is_handed_gpu_memory);
        let active = self.frames.iter().filter(|frame| {
            std::ptr::eq(frame.instance.function, callee.function) && frame.instance.scope == callee.scope
        });
        let is_afforded = (fits || (is_thin && self.is_within(2) && self.kernel.is_none()))
            && self.nesting < MAX_CALL_DEPTH.min(self.frames.len() + 3)
            && active.count() <= usize::from(is_light);
        if !is_afforded {
            self.analyzer.count_cut();
        }
        is_afforded
    }

    /// Whether the budget would end within a function that its own run sees whole. A template or lambda needs its caller.
    fn is_oversized(&self, callee: &Instance<'p>, tokens: usize) -> bool {
        self.kernel.is_none()
            && self.steps + tokens > self.budget.share
            && callee.function.templates.is_empty()
            && callee
                .owner
                .map_or(self.unit.is_namespace(callee.scope), |owner| self.unit.record(owner).args.is_empty())
    }

    fn is_gpu_pointer(&mut self, arg: &Operand) -> bool {
        let value = match arg.value.as_pointer() {
            _ if !self.unit.is_pointer(arg.ty) || self.kernel.is_some() => return false,
            Some(place) if arg.in_memory() => self.world.load(&self.state, place, arg.ty),
            _ => arg.value.clone(),
        };
        let Some(pointer) = value.as_pointer() else { return false };
        self.learn_space(pointer.object);
        self.world.object(pointer.object).space.is_cuda()
    }
}
