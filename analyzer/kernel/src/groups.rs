//! Cooperative groups and CUB's block collectives.

use crate::calls::Call;
use crate::fault::{Action, Fault, Race, RaceKind, Use};
use crate::lanes::Lanes;
use crate::machine::{Machine, coordinates};
use crate::mask::WARP;
use crate::memory::Space;
use crate::value::{Form, Group, Operand, Taint, Value};
use cuda_lint_sema::{Arg, Type};

impl<'p> Machine<'_, 'p> {
    /// A function that makes a group, or whose first argument is one.
    pub fn group_function(&mut self, call: &Call<'p>) -> Option<Operand> {
        let group = match call.name.name.as_str() {
            "this_thread_block" => Group::Block,
            "this_grid" => Group::Grid,
            "coalesced_threads" => Group::Coalesced,
            _ => {
                let first = call.operands.first().filter(|first| self.unit.is_unresolved(first.ty()))?;
                if matches!(first, Operand::Place(place) if self.space(place) != Some(Space::Private)) {
                    return None;
                }
                let Form::Group(group) = self.value_of(first.clone(), call.span).form else { return None };
                return Some(self.group_call(group, call, 1));
            }
        };
        Some(Operand::Value(Value::of(Form::Group(group), Type::UNKNOWN)))
    }

    /// The arguments from `first` on are those besides the group.
    pub fn group_call(&mut self, group: Group, call: &Call<'p>, first: usize) -> Operand {
        let (threads, taint, name) = (self.threads, self.shape_taint(), call.name.name.as_str());
        let number = |lanes| Value::exact(lanes, Type::UNSIGNED, taint);
        let ranks = |rank: &dyn Fn(i64) -> i64| number(Lanes::from_fn(threads, |thread| rank(thread as i64)));
        let in_warp = matches!(group, Group::Coalesced | Group::Tile(..=32));
        Operand::Value(match (name, group) {
            (_, Group::Thread) => Value::opaque(Type::UNKNOWN),
            ("sync", Group::Block | Group::Grid) => {
                self.barrier(call.span);
                Value::opaque(Type::VOID)
            }
            ("thread_rank", Group::Block) => ranks(&|thread| thread),
            ("thread_rank", Group::Tile(size)) => ranks(&|thread| thread % size),
            ("thread_rank", Group::Grid) if !self.setup.last_block => ranks(&|thread| thread),
            ("meta_group_rank", Group::Tile(size)) => ranks(&|thread| thread / size),
            ("meta_group_size", Group::Tile(size)) => number(Lanes::Same((threads as i64 + size - 1) / size)),
            ("size" | "num_threads", Group::Block) => {
                self.habits.reads_block_size = true;
                number(Lanes::Same(threads as i64))
            }
            ("size" | "num_threads", Group::Tile(size)) => Value::int(size, Type::UNSIGNED),
            ("size" | "num_threads", Group::Grid) => {
                let blocks = self.built_in("gridDim", 0);
                number(blocks.lanes.map(|blocks| blocks * threads as i64)).tainted(Taint::GUESS)
            }
            ("thread_index", Group::Block) => self.built_in_vector("threadIdx", call.scope),
            ("group_index", Group::Block) => self.built_in_vector("blockIdx", call.scope),
            ("group_dim" | "dim_threads", Group::Block) => self.built_in_vector("blockDim", call.scope),
            ("tiled_partition", Group::Block) if let Some(size @ 1..) = self.tile_size(call) => {
                Value::of(Form::Group(Group::Tile(size)), Type::UNKNOWN)
            }
            ("tiled_partition" | "binary_partition" | "labeled_partition", _) if in_warp => {
                Value::of(Form::Group(Group::Coalesced), Type::UNKNOWN)
            }
            ("thread_rank" | "size" | "num_threads" | "meta_group_rank" | "meta_group_size", _) => {
                Value::opaque(Type::UNSIGNED)
            }
            _ if in_warp && !matches!(name, "memcpy_async" | "wait") => {
                let values = self.arguments(call);
                match group {
                    Group::Tile(size) => self.warp_operation(name, &values[first..], size),
                    _ => self.warp_operation("", &values[first..], 0),
                }
            }
            _ => return self.unknown_call(call, true),
        })
    }

    pub fn is_own_pipeline(&mut self, operand: &Operand, call: &Call<'p>) -> bool {
        self.space(operand.inner()) == Some(Space::Private)
            && matches!(self.value_of(operand.clone(), call.span).form, Form::Group(Group::Thread))
    }

    /// A copy that one thread starts and waits for. It writes at least the first element.
    pub fn copy_async(&mut self, call: &Call<'p>) -> Value {
        let pointer = self.value_of(call.operands[0].clone(), call.span);
        let place = self.pointee(pointer);
        let value = self.fresh(place.ty, Taint::DATA | Taint::VARIES | Taint::MIXED);
        self.store(&place, value, call.span);
        place.target.into_iter().for_each(|target| self.trace.lose_track(target));
        Value::opaque(Type::VOID)
    }

    fn tile_size(&mut self, call: &Call<'p>) -> Option<i64> {
        match call.name.args.as_deref().map(|args| self.unit.template_args(args, call.scope)) {
            Some(args) => args.first().and_then(|arg| if let Arg::Value(size) = arg { Some(*size) } else { None }),
            None => self.arguments(call).get(1).filter(|size| size.is_exact())?.lanes.common(&self.active),
        }
    }

    /// A block collective waits for all threads inside itself, but may use its storage until it returns.
    pub fn collective(&mut self, storage: &Value, call: &Call<'p>) -> Operand {
        let name = call.name.name.as_str();
        let shares = ["Sum", "Reduce", "Scan", "Sort"].iter().any(|word| name.contains(word));
        let is_block_wide = self.active == self.alive && self.active.count() > WARP && !storage.lanes.is_each();
        let is_sure = !self.control().contains(Taint::OPAQUE) && !self.setup.shape_guessed;
        let target = storage.target.filter(|_| shares && is_block_wide && is_sure);
        let (key, now) =
            (target.map(|target| (target, storage.lanes.at(0))), self.use_by(WARP, Action::Write, call.span));
        let earlier = key.and_then(|key| self.trace.collectives.get(&key).copied());
        if let (Some(target), Some(earlier)) = (target, earlier)
            && let Some(declared) = self.objects[target].origin
        {
            let earlier = Use { thread: coordinates(self.setup.shape, 0), action: Action::Read, ..earlier };
            let element = self.objects[target].name.to_string();
            self.faults.push(Fault::Race(Race {
                declared,
                element,
                earlier,
                later: now,
                kind: RaceKind::Collective,
                by_data: false,
                assumed: self.assumed(self.control()),
            }));
        }
        let result = self.unknown_call(call, true).inner().clone();
        self.trace.collectives.extend(key.map(|key| (key, now)));
        Operand::Value(Value { taint: Taint::DATA | Taint::VARIES | Taint::MIXED, ..result })
    }
}
