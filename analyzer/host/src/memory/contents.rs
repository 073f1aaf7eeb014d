//! What one path knows of one object.

use super::{ObjectId, Usage};
use crate::site::Site;
use crate::value::Value;
use cuda_lint_models::Allocator;
use cuda_lint_numbers::{Facts, Junction, Numbers, Poly};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::Type;
use std::rc::Rc;

/// The value of bytes that have no cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Undefined,
    Zero,
    /// Unknown but fixed: reading at one `offset + shift` in one `source` always gives the same value.
    /// Any pointer in there is to memory of the same space as `like`.
    Unknown {
        source: u32,
        shift: i64,
        like: Option<ObjectId>,
    },
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub offset: Poly,
    pub size: i64,
    pub ty: Type,
    pub value: Value,
}

/// Bytes `start..end`, filled otherwise than the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub start: i64,
    pub end: i64,
    pub fill: Fill,
}

#[derive(Clone, Debug, Default)]
pub enum Life {
    #[default]
    Live,
    Freed(Rc<Freed>),
    /// Freed if the run took this path to the junction, and alive if it took the other.
    FreedIf(Junction, bool, Rc<Freed>),
    Unsure,
}

#[derive(Debug)]
pub struct Freed {
    pub site: Site,
    pub by: Symbol,
    /// Whose memory that function frees.
    pub allocator: Allocator,
    /// A test round this free may ask for the last owner, which the code that goes on knows the answer to.
    pub(crate) by_owner: bool,
}

#[derive(Clone, Debug)]
pub struct Contents {
    pub cells: Vec<Cell>,
    pub fill: Fill,
    /// Later ones lie over earlier ones.
    pub regions: Vec<Region>,
    pub life: Life,
    pub usage: Usage,
}

impl Life {
    pub fn surely_freed(&self, numbers: &Numbers, facts: &Facts) -> Option<&Rc<Freed>> {
        match self {
            Life::Freed(freed) => Some(freed),
            Life::FreedIf(junction, first, freed) => {
                let follows = || !freed.by_owner && numbers.always_follows(*junction, *first, facts);
                (numbers.took(*junction, facts) == Some(*first) || follows()).then_some(freed)
            }
            _ => None,
        }
    }

    pub fn join(&self, second: &Life, junction: Option<Junction>) -> Life {
        match (self, second, junction) {
            (Life::Live, Life::Live, _) | (Life::Freed(_), Life::Freed(_), _) => self.clone(),
            (Life::FreedIf(a, x, _), Life::FreedIf(b, y, _), _) if a == b && x == y => self.clone(),
            (Life::Freed(freed), Life::Live, Some(junction)) => Life::FreedIf(junction, true, freed.clone()),
            (Life::Live, Life::Freed(freed), Some(junction)) => Life::FreedIf(junction, false, freed.clone()),
            _ => Life::Unsure,
        }
    }
}

impl Contents {
    pub fn filled(fill: Fill, usage: Usage) -> Contents {
        Contents { cells: Vec::new(), fill, regions: Vec::new(), life: Life::Live, usage }
    }

    pub fn cell(&self, offset: &Poly) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.offset == *offset)
    }

    pub fn may_hold_pointers(&self) -> bool {
        let mut fills = self.regions.iter().map(|region| region.fill).chain([self.fill]);
        fills.any(|fill| fill.like().is_some())
            || self
                .cells
                .iter()
                .any(|cell| matches!(cell.value, Value::Pointer(_) | Value::Choice(_) | Value::Function(..)))
    }

    pub fn fill_at(&self, offset: i64) -> Fill {
        self.regions
            .iter()
            .rev()
            .find(|region| (region.start..region.end).contains(&offset))
            .map_or(self.fill, |region| region.fill)
    }

    pub fn cover(&mut self, region: Region) {
        self.regions.retain(|old| old.start < region.start || old.end > region.end);
        self.regions.push(region);
    }
}

impl Fill {
    pub fn shifted(self, by: i64) -> Fill {
        match self {
            Fill::Unknown { source, shift, like } => Fill::Unknown { source, shift: shift.wrapping_add(by), like },
            fill => fill,
        }
    }

    pub fn like(self) -> Option<ObjectId> {
        match self {
            Fill::Unknown { like, .. } => like,
            _ => None,
        }
    }
}
