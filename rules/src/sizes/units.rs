//! One number that a function uses both as a copy's size in bytes and as a count of the same buffer's elements.
//! That is wrong whatever its value, so no allocation need be in sight.

use super::elements::wide_elements;
use super::{size_in_elements, sizeof_scaled_offset};
use crate::Report;
use crate::judge::Checker;
use cuda_lint_host::{Context, Event, Int, Measure, ObjectId, Poly, Site, Slice, Slices, Transfer};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::Type;
use std::rc::Rc;

/// Only this many of the latest uses of each kind are kept.
const MAX_USES: usize = 32;

pub(crate) struct Units;

/// A number is the size of a copy, in bytes, and nothing shows that it was made as one.
struct AsBytes {
    object: ObjectId,
    size: Int,
    element: Type,
    function: Symbol,
    site: Site,
    /// The copy's other buffer has no type of elements, which suggests that the number does count bytes.
    is_untyped: bool,
}

/// A number bounds an index, or is a factor of an offset.
struct AsElements {
    object: ObjectId,
    count: Poly,
    site: Site,
    is_offset: bool,
}

/// A number may count different things on two paths, so only the uses of one path are compared.
#[derive(Clone, Default)]
struct Uses {
    bytes: Vec<Rc<AsBytes>>,
    elements: Vec<Rc<AsElements>>,
}

impl Slice for Uses {
    fn join(&mut self, other: &Self) {
        self.bytes.retain(|own| other.bytes.iter().any(|it| Rc::ptr_eq(it, own)));
        self.elements.retain(|own| other.elements.iter().any(|it| Rc::ptr_eq(it, own)));
    }
}

impl Checker for Units {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report> {
        let as_elements = |object, count: &Poly, site: &Site, is_offset| {
            let is_open = context.object(object).size.is_none() && count.as_constant().is_none();
            is_open.then(|| Rc::new(AsElements { object, count: count.clone(), site: site.clone(), is_offset }))
        };
        let (bytes, elements) = match *event {
            Event::Transfer(transfer) => (as_bytes(transfer, context), None),
            Event::DeviceUse(used) => (
                Vec::new(),
                used.value
                    .as_pointer()
                    .zip(used.bound.as_ref())
                    .and_then(|(it, bound)| as_elements(it.object, bound, &used.site, false)),
            ),
            Event::Offset { object, count, site, .. } => match context.bound(&count.poly) {
                Some(bound) => (Vec::new(), as_elements(object, &bound, site, false)),
                None => (Vec::new(), as_elements(object, &count.poly, site, true)),
            },
            _ => return Vec::new(),
        };
        if bytes.is_empty() && elements.is_none() {
            return Vec::new();
        }
        let mut found = None;
        slices.update(|uses: &mut Uses| {
            let pairs = bytes.iter().flat_map(|new| uses.elements.iter().map(move |old| (new, old)));
            let mut pairs = pairs.chain(elements.iter().flat_map(|new| uses.bytes.iter().map(move |old| (old, new))));
            found = pairs
                .find(|(bytes, elements)| contradict(bytes, elements))
                .and_then(|(bytes, elements)| report(bytes, elements, context));
            keep(&mut uses.bytes, bytes.iter().cloned());
            keep(&mut uses.elements, elements.clone());
        });
        Vec::from_iter(found)
    }
}

fn keep<T>(uses: &mut Vec<T>, new: impl IntoIterator<Item = T>) {
    uses.extend(new);
    uses.drain(..uses.len().saturating_sub(MAX_USES));
}

fn as_bytes(transfer: &Transfer, context: &Context) -> Vec<Rc<AsBytes>> {
    let is_open = |size: &&Int| {
        matches!(size.measure, Measure::Plain) && size.poly.as_constant().is_none() && context.is_plain_size(&size.poly)
    };
    let Some(size) = transfer.bytes().filter(is_open).filter(|_| !transfer.on_host && !transfer.has_rows) else {
        return Vec::new();
    };
    let typed = Vec::from_iter(transfer.buffers().filter_map(|buffer| wide_elements(buffer, context)));
    let (site, is_untyped) = (transfer.site.at(transfer.size.span), typed.len() < transfer.buffers().count());
    let each = |(object, element)| {
        Rc::new(AsBytes {
            object,
            size: size.clone(),
            element,
            function: transfer.function,
            site: site.clone(),
            is_untyped,
        })
    };
    typed.iter().filter(|it| it.size.as_constant().is_some()).map(|it| (it.pointer.object, it.ty)).map(each).collect()
}

fn contradict(bytes: &AsBytes, elements: &AsElements) -> bool {
    let is_same = if elements.is_offset {
        elements.count.divided_exactly(&bytes.size.poly).is_some()
    } else {
        elements.count == bytes.size.poly
    };
    bytes.object == elements.object && is_same
}

fn report(bytes: &AsBytes, elements: &AsElements, context: &Context) -> Option<Report> {
    let object = context.object(bytes.object);
    match elements.is_offset && bytes.is_untyped {
        true => sizeof_scaled_offset::report_use(&elements.site, bytes.element, object, &bytes.site, context),
        false => size_in_elements::report_use(
            &bytes.site,
            &bytes.size,
            &bytes.function,
            bytes.element,
            object,
            &elements.site,
            context,
        ),
    }
}
