//! The functions of the tables, by their effects.

use super::{Call, copies, warp};
use crate::checks::copies::Channel;
use crate::checks::of_lesser;
use crate::code::Effects;
use crate::run::Run;
use crate::state::arithmetic;
use crate::values::{Form, Lanes, Taint, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{DeviceEffect, Effect, Model, Role};
use cuda_lint_sema::Type;
use smallvec::SmallVec;

pub fn effects_of_model(model: &Model) -> Effects {
    use DeviceEffect::*;
    match (model.device, model.effect) {
        (Some(Barrier | PossibleBarrier | Collective), _) => Effects::WAITS_FOR_BLOCK,
        (Some(WarpBarrier | LoadMatrix), _) => Effects::WAITS_FOR_WARP,
        (Some(StoreMatrix), _) => Effects::WAITS_FOR_WARP | Effects::STORES,
        (Some(effect), _) if effect.is_exchange() => Effects::WAITS_FOR_WARP,
        (None, Effect::Atomic) => Effects::POLLS | Effects::STORES,
        (Some(Store | Lock | CopyAsync), _) | (_, Effect::Relocate) => Effects::STORES,
        (Some(CommitCopies | WaitForCopies), _) => Effects::COPIES,
        (_, Effect::MayWait | Effect::DeviceWork | Effect::TwoPhaseWork | Effect::Sync) => Effects::WAITS_FOR_BLOCK,
        _ => Effects::empty(),
    }
}

pub fn modelled(run: &mut Run, model: &Model, call: &Call) -> Value {
    let args: SmallVec<[Value; 4]> = call.args.iter().map(|arg| arg.read(run)).collect();
    let own = model.device.and_then(|effect| on_device(run, effect, model, call, &args));
    own.or_else(|| on_either_side(run, model, call, &args)).unwrap_or_else(|| {
        match (model.device, model.effect) {
            (Some(DeviceEffect::WarpBarrier), _) => run.checks.trace.warp_barrier(),
            (Some(DeviceEffect::Fence), _) => {
                run.checks.trace.fence();
                run.checks.global.fence();
            }
            (_, Effect::Abort | Effect::Exit) => run.fail(Taint::empty()),
            (_, Effect::Log) => run.may_return(),
            _ if effects_of_model(model).contains(Effects::WAITS_FOR_BLOCK) => run.possible_barrier(),
            _ => {}
        }
        apply_roles(run, model, call, Taint::OPAQUE);
        match args.is_empty() || args.iter().any(|arg| arg.target.is_some()) {
            true => run.state.unknowns.opaque(call.result),
            false => computed(run, call, &args, call.result),
        }
    })
}

/// The result of a function of these values alone.
fn computed(run: &mut Run, call: &Call, args: &[Value], ty: Type) -> Value {
    let mut result = Value::derived(call.name, args, ty).tainted(Taint::MIXED);
    result.taint -= Taint::MAGNITUDE | Taint::FEW;
    run.state.garbage.pass(args, &mut result);
    result
}

/// Forgets what the function may write. `written` is the taint of what it leaves where it is said to write.
fn apply_roles(run: &mut Run, model: &Model, call: &Call, written: Taint) {
    for (index, arg) in call.args.iter().enumerate() {
        let is_handed_on = model.effect == Effect::ThrustWork || model.role(index) == Role::Lent;
        match (if is_handed_on { Role::Unknown } else { model.role(index) }, arg.value.target) {
            (Role::Unknown, _) if arg.is_place => {
                run.escape_contents(&arg.value);
                run.forget_place(&arg.value);
            }
            (Role::Unknown, _) => _ = run.escape(&arg.value),
            (Role::Write | Role::Either | Role::Out | Role::Destination, Some(target)) => run.forget(target, written),
            _ => {}
        }
    }
}

/// None if the function computes nothing that we know.
fn on_device(run: &mut Run, effect: DeviceEffect, model: &Model, call: &Call, args: &[Value]) -> Option<Value> {
    let (span, done) = (call.span, Value::opaque(call.result));
    let count_with = |run: &mut Run, value: &Value, ty: Type, of: fn(i64) -> i64| match run
        .state
        .unknowns
        .concretize(value, None)
        .into_owned()
    {
        value if value.is_exact() => Value::exact(value.lanes.map(of), ty, value.taint),
        value => Value::derived(call.name, [&value], ty).tainted(Taint::MIXED),
    };
    Some(match (effect, args) {
        (DeviceEffect::Barrier, _) => {
            run.barrier(span);
            let vote = run.state.unknowns.fresh(Type::INT, Taint::DATA);
            if call.is_for_effect { vote } else { run.state.refine(vote) }
        }

        (DeviceEffect::Collective, [storage, rest @ ..]) => {
            let threads = rest.first().filter(|it| it.is_exact() && it.target.is_none());
            match threads.filter(|it| it.taint.is_empty()).map_or(0, |it| it.lanes.at(0)) {
                0 => {}
                all if all == run.state.geometry.threads as i64 => {
                    run.checks.trace.reduction(&run.state, storage, span)
                }
                meant => run.checks.coverage.collective(&run.state, storage, meant, span),
            }
            run.checks.trace.collective(&run.state, storage, span);
            run.checks.shared_accesses += 1;
            apply_roles(run, model, call, Taint::OPAQUE);
            run.state.unknowns.fresh(call.result, Taint::ANY_DATA)
        }
        _ if effect.is_exchange() => {
            apply_roles(run, model, call, Taint::DATA);
            warp::exchange(run, effect, model.is_masked, call, args)
        }
        (DeviceEffect::ActiveMask, _) => warp::active_mask(&run.state),
        (DeviceEffect::ThreadRank, _) => {
            Value::exact(Lanes::counting(run.state.geometry.threads), Type::UNSIGNED, run.state.geometry.shape_taint())
        }
        (DeviceEffect::Lock, [pointer, ..]) => {
            // An exchange may be what first sets an element.
            pointer.target.filter(|it| it.space.is_shared()).inspect(|it| run.checks.trace.lose_track(Some(*it)));
            run.atomic(&run.state.pointee(pointer.clone()), None, true, span).tainted(Taint::LOCK)
        }
        (DeviceEffect::Store, [pointer, value]) => {
            run.store(&run.state.pointee(pointer.clone()), value.clone(), false, span);
            done
        }
        (DeviceEffect::CopyAsync, [pointer, ..]) => {
            copies::start(run, Channel::Groups, run.state.pointee(pointer.clone()), args.get(2), span);
            done
        }
        (DeviceEffect::CommitCopies, _) => {
            run.checks.copies.commit(&run.state, Channel::Groups);
            done
        }
        (DeviceEffect::WaitForCopies, _) => {
            copies::wait(run, Channel::Groups, args.first());
            done
        }
        (DeviceEffect::Address, [pointer]) => pointer.clone().with_type(Type::SIZE),
        (DeviceEffect::LoadMatrix, [_, pointer, pitch, ..]) => {
            warp::matrix(run, pointer, pitch, false, span);
            apply_roles(run, model, call, Taint::DATA);
            done
        }
        (DeviceEffect::StoreMatrix, [pointer, _, pitch, ..]) => {
            warp::matrix(run, pointer, pitch, true, span);
            done
        }
        (DeviceEffect::Fetch, _) => {
            apply_roles(run, model, call, Taint::DATA);
            run.state.unknowns.fresh(call.result, Taint::ANY_DATA)
        }
        (DeviceEffect::Subscript, [data, index, length]) => {
            let tile = run.checks.tiles.of_index(&run.state, index);
            run.checks.subscripts.subscript(&run.state, [data, index, length], tile, span);
            done
        }
        (DeviceEffect::Multiply, [a, b]) => run.binary(BinaryOp::Mul, a, b, span),
        (DeviceEffect::Extreme, [_, _]) => {
            let result = computed(run, call, args, call.result);
            note_clamp(run, call, result)
        }
        (DeviceEffect::Absolute, [value]) => count_with(run, value, value.ty, i64::wrapping_abs),
        // Different bits may well have different counts.
        (DeviceEffect::CountBits, [value]) if value.form == Form::Unknown && value.lanes.is_each() => {
            Value::derived(call.name, [value], Type::INT)
        }
        (DeviceEffect::CountBits, [value]) => count_with(run, value, Type::INT, |it| (it as u32).count_ones().into()),
        (DeviceEffect::FirstBit, [value]) => {
            count_with(run, value, Type::INT, |it| (((it as u32).trailing_zeros() + 1) % 33).into())
        }
        (DeviceEffect::LeadingZeros, [value]) => {
            count_with(run, value, Type::INT, |it| (it as u32).leading_zeros().into())
        }
        (DeviceEffect::ReverseBits, [value]) => {
            count_with(run, value, Type::UNSIGNED, |it| (it as u32).reverse_bits().into())
        }
        _ => return None,
    })
}

/// Likewise for the effects that the host has too.
fn on_either_side(run: &mut Run, model: &Model, call: &Call, args: &[Value]) -> Option<Value> {
    let (span, state) = (call.span, &mut run.state);
    Some(match (model.effect, args) {
        (Effect::Atomic, [pointer, ..]) => {
            run.atomic(&run.state.pointee(pointer.clone()), args.get(1), !call.is_for_effect, span)
        }
        (Effect::Load, [pointer]) => run.load(&run.state.pointee(pointer.clone()), false, span),
        (Effect::Identity, [value, ..]) => value.clone(),
        (Effect::Min | Effect::Max, [a, b]) => {
            let ty = state.unit.common_type(a.ty, b.ty);
            let [a, b] = [a, b].map(|value| {
                let value = state.unknowns.concretize(value, None).into_owned();
                arithmetic::cast(state, value, ty)
            });
            let extreme = if model.effect == Effect::Min { i64::min } else { i64::max };
            let mut result = match a.is_exact() && b.is_exact() && a.target.or(b.target).is_none() {
                true => Value::exact(a.lanes.zip(&b.lanes, extreme), ty, a.taint | b.taint),
                false => computed(run, call, &[a.clone(), b.clone()], ty),
            };
            let clamps = model.effect == Effect::Min && a.lanes.is_each() != b.lanes.is_each();
            result.taint = of_lesser(&a, &b, result.taint) | Taint::CLAMPED.when(clamps);
            note_clamp(run, call, result)
        }
        (Effect::Ceil | Effect::Floor, [value]) => {
            let round = if model.effect == Effect::Ceil { f64::ceil } else { f64::floor };
            Value::real(round(value.as_real()?), call.result).tainted(value.taint)
        }
        (Effect::Certain, [claim]) => {
            let is_sure = !claim.taint.intersects(Taint::UNFOUNDED);
            Value::int((is_sure && claim.common(state.paths.active()).is_some_and(|it| it != 0)).into(), Type::BOOL)
        }
        (Effect::Relocate, [to, from, size]) => {
            let [to, from] = [to, from].map(|pointer| state.pointee(pointer.clone()));
            let is_one_element = size.common(state.paths.active()).is_none_or(|size| size == state.room(to.ty));
            is_one_element.then_some(())?;
            run.copies_bytes = true;
            run.copy([&to, &from], [span; 2]);
            run.copies_bytes = false;
            // With a size that is not known, it may write more.
            to.target.filter(|_| !size.is_exact()).inspect(|it| run.checks.trace.lose_track(Some(*it)));
            Value::opaque(call.result)
        }
        (Effect::Clock, _) => state.unknowns.fresh(Type::LONG, Taint::ANY_DATA),

        _ => return None,
    })
}

fn note_clamp(run: &mut Run, call: &Call, result: Value) -> Value {
    let mut origins = call.args.iter().filter_map(|arg| arg.origin.as_ref());
    if let Some(place) = origins.find(|place| place.is_shared() && !result.derived_taint().contains(Taint::VARIES)) {
        run.checks.trace.clamp(&result, place);
    }
    result
}
