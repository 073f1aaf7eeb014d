//! Naming the inputs that a launch's witness gives values to.

use super::Machine;
use super::operand::Operand;
use crate::numbers::{Guesses, Poly, Sym};
use cuda_lint_kernel::Pick;
use cuda_lint_preprocess::{Symbol, symbol};

impl Machine<'_, '_> {
    /// Those behind the launch's sizes, its arguments and their buffers.
    pub(super) fn picks<'n>(&self, sizes: impl Iterator<Item = &'n Poly>, args: &[Operand]) -> Vec<Pick> {
        let mut numbers: Vec<Poly> = sizes.cloned().collect();
        for arg in args {
            let parts = arg.value.as_pointer().filter(|_| arg.in_memory());
            for value in parts.map_or(vec![arg.value.clone()], |copy| self.world.held(&self.state, copy, None)) {
                numbers.extend(value.as_int().map(|int| int.poly.clone()));
                value.each_pointer(&mut |pointer| {
                    let size = self.world.object(pointer.object).size.as_ref();
                    numbers.extend(size.map(|size| size.poly.clone()).into_iter().chain([pointer.offset.clone()]));
                });
            }
        }
        let guesses = Guesses::new(&self.world.numbers, &self.state.facts);
        let mut picks: Vec<_> = numbers.iter().flat_map(|number| guesses.picks(number)).collect();
        picks.sort_unstable();
        picks.dedup();
        picks.into_iter().map(|(sym, value)| Pick { name: self.name_of(sym), value }).collect()
    }

    /// The member that the input was read from, or else the outermost variable that holds it.
    fn name_of(&self, input: Sym) -> Symbol {
        let member = self.world.found_in(input).and_then(|(holder, offset)| self.member_path(*holder, offset).pop());
        let variables = self.frames.iter().flat_map(|frame| frame.slots.iter().zip(&frame.cfg.locals));
        let mut holders = variables.filter_map(|(place, local)| {
            let place = place.as_ref()?.value.as_pointer()?;
            let held = self.state.contents(place.object)?.cell(&place.offset)?.value.as_int()?.poly.as_sym()?;
            (held == input).then_some(local.name)
        });
        member.map(|(name, _)| name).or_else(|| holders.next()).unwrap_or(symbol!(""))
    }
}
