//! Each file's own view of the project. A definition is read in that of its file, whoever asks about it.

use super::local::Known;
use cuda_lint_ir::Program;
use cuda_lint_preprocess::FileId;
use cuda_lint_sema::Unit;
use elsa::FrozenMap;

pub(crate) trait Homes<'p> {
    fn home(&self, file: FileId) -> (&Program<'_, 'p>, &Known);
}

struct Opened<'a, 'p> {
    own: (&'a Program<'a, 'p>, Known),
    units: &'a FrozenMap<FileId, Box<Unit<'p>>>,
    programs: FrozenMap<FileId, Box<(Program<'a, 'p>, Known)>>,
}

/// The views are opened as they are asked for, and last as long as `work`.
pub(crate) fn with_homes<'p, T>(program: &Program<'_, 'p>, work: impl FnOnce(&dyn Homes<'p>) -> T) -> T {
    let units = FrozenMap::new();
    work(&Opened { own: (program, Known::of_running_program()), units: &units, programs: FrozenMap::new() })
}

impl<'p> Homes<'p> for Opened<'_, 'p> {
    fn home(&self, file: FileId) -> (&Program<'_, 'p>, &Known) {
        let (own, known) = &self.own;
        if file == own.unit.root() && !own.unit.has_outside() {
            return (own, known);
        }
        let (program, known) = self.programs.get(&file).unwrap_or_else(|| {
            let unit = self.units.insert(file, Box::new(Unit::new(own.unit.project(), file)));
            self.programs.insert(file, Box::new((Program::new(unit, own.models), Known::default())))
        });
        (program, known)
    }
}
