//! What one path knows of one object.

use super::object::{Freed, ObjectId};
use crate::numbers::{Junction, Poly};
use crate::value::Value;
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
    /// A variable whose value became the function's result, so that its destructor must not run.
    Moved,
}

#[derive(Clone, Debug)]
pub struct Contents {
    pub cells: Vec<Cell>,
    pub fill: Fill,
    /// Later ones lie over earlier ones.
    pub regions: Vec<Region>,
    pub life: Life,
}

impl Contents {
    pub fn filled(fill: Fill) -> Contents {
        Contents { cells: Vec::new(), fill, regions: Vec::new(), life: Life::Live }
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
                .any(|cell| matches!(cell.value, Value::Pointer(_) | Value::Choice(_) | Value::Function(_)))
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
