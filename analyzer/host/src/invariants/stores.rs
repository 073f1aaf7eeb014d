//! What one function stores in members, seen by running it as an entry.

use super::members::{Location, Member, locate, locate_by_type};
use crate::context::Context;
use crate::event::{Event, Observer};
use crate::measure::Int;
use crate::memory::{Found, ObjectId};
use crate::path::Path;
use crate::state::{Handle, Slices};
use crate::value::{Pointer, Value};
use cuda_lint_models::{Allocator, Side, Space};
use cuda_lint_numbers::{Poly, Sym};
use cuda_lint_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(super) struct Store {
    /// From the outermost member to the one that is stored to.
    pub members: Vec<Member>,
    pub stored: Stored,
}

#[derive(Clone)]
pub(super) enum Stored {
    Memory(Memory),
    /// The member's own pointer, moved from its start.
    Moved,
    /// Nothing is stored, but a copy says that the member's memory is the host's.
    UsedOnHost,
    /// A number, with whether it counts bytes, and the pointer members whose new size it gives.
    Number {
        is_bytes: bool,
        constant: Option<i64>,
        sizes: Vec<Member>,
    },
    Other,
}

/// An allocation of CUDA's; or, in the space of handles, a stream that is ordered with the default one.
#[derive(Clone)]
pub(super) struct Memory {
    pub space: Space,
    pub allocator: Option<Allocator>,
    pub function: Symbol,
    pub allocated: Span,
    pub size: Option<Size>,
}

/// A number of bytes: a constant times some of the same object's members, and perhaps the size of an element.
#[derive(Clone, PartialEq)]
pub(super) struct Size {
    pub factor: i64,
    pub counts: Vec<Member>,
    pub per_element: bool,
}

/// By the name of the member that is stored to.
pub(super) type Stores = FxHashMap<Symbol, Vec<Store>>;

/// An object, or a part of one that is of a class.
type Owner = (ObjectId, Poly);

#[derive(Default)]
pub(super) struct Collector {
    pub stores: Stores,
    /// The allocations that have been stored, until the run's end tells their sizes.
    allocations: Vec<(Location, ObjectId, Memory, Pointer)>,
    numbers: Vec<(Vec<Member>, Option<Owner>, Option<Int>)>,
    /// The members that have been given each unknown.
    holders: FxHashMap<(Owner, Sym), Vec<Member>>,
}

impl<'p> Observer<'p> for Collector {
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>, _: &mut Slices) {
        match event {
            Event::Store(place, value) if let Some(location) = locate(context.path, place.object, &place.offset) => {
                self.store(context.path, place.object, location, value)
            }
            Event::Overwrite(arg) if let Value::Pointer(place) = &arg.value => {
                let is_given = |ty| ty == place.pointee || ty == arg.ty;
                locate_by_type(context.path, place.object, &place.offset, is_given)
                    .inspect(|it| self.add(&it.members, Stored::Other));
            }
            Event::Transfer(transfer) => {
                let on_host = transfer.buffers().filter(|buffer| buffer.side == Side::Host);
                let places = on_host.filter_map(|buffer| context.object(buffer.pointer()?.object).found.as_ref());
                for location in places.filter_map(|found| locate(context.path, found.holder, &found.offset)) {
                    self.add(&location.members, Stored::UsedOnHost);
                }
            }
            Event::RunEnds => self.finish(context.path),
            _ => {}
        }
    }

    fn wants_kernels(&self) -> bool {
        false
    }
}

impl Collector {
    fn add(&mut self, members: &[Member], stored: Stored) {
        self.stores
            .entry(members[members.len() - 1].name)
            .or_default()
            .push(Store { members: members.to_vec(), stored });
    }

    fn store(&mut self, path: &Path, holder: ObjectId, location: Location, value: &Value) {
        let member = location.members[location.members.len() - 1];
        // Moving a value between two objects' own copies of the member says nothing new.
        let is_own = |found: Option<&Found>| {
            found
                .and_then(|it| locate(path, it.holder, &it.offset))
                .is_some_and(|it| it.members.last() == Some(&member))
        };
        let (targets, whole) = path.world.targets(value, &path.state.facts);
        let sym = value.as_int().and_then(|int| int.poly.as_sym());
        if !whole && !is_own(sym.and_then(|sym| path.world.found(sym))) {
            let owner = location.class.as_ref().map(|(_, start)| (holder, start.clone()));
            if let Some(key) = owner.clone().zip(sym) {
                let holders = self.holders.entry(key).or_default();
                holders.extend((!holders.contains(&member)).then_some(member));
            }
            self.numbers.push((location.members.clone(), owner, value.as_int().cloned()));
        }
        for target in targets {
            let (object, is_start) = (path.object(target.object), target.offset.as_constant() == Some(0));
            let is_blocking = matches!(path.state.handles.get(target.object), Some(Handle::Stream { blocking: true }));
            match object.origin.as_ref().filter(|_| object.space.is_cuda() || is_blocking) {
                Some(origin) => {
                    let (allocator, allocated) = (object.allocator.filter(|_| is_start), origin.visible().span);
                    let memory =
                        Memory { space: object.space, allocator, function: object.name, allocated, size: None };
                    self.allocations.push((location.clone(), holder, memory, target));
                }
                None if !is_own(object.found.as_ref()) => self.add(&location.members, Stored::Other),
                None if !is_start => self.add(&location.members, Stored::Moved),
                None => {}
            }
        }
    }

    fn finish(&mut self, path: &Path) {
        let mut sized: FxHashMap<(Owner, Member), Vec<Member>> = FxHashMap::default();
        for (location, holder, memory, pointer) in std::mem::take(&mut self.allocations) {
            let owner = location.class.map(|(_, start)| (holder, start));
            let size = self.size(path, owner.as_ref(), &pointer);
            for (owner, count) in
                owner.iter().flat_map(|owner| size.iter().flat_map(|it| &it.counts).map(move |count| (owner, count)))
            {
                sized.entry((owner.clone(), *count)).or_default().extend(location.members.last());
            }
            self.add(&location.members, Stored::Memory(Memory { size, ..memory }));
        }
        for (members, owner, number) in std::mem::take(&mut self.numbers) {
            let is_count = |owner: &Owner| {
                number.as_ref().and_then(|it| self.holders.get(&(owner.clone(), it.poly.as_sym()?))).is_some()
            };
            let sizes = owner.filter(is_count).and_then(|owner| sized.get(&(owner, members[members.len() - 1])));
            let stored = match number {
                Some(number) => Stored::Number {
                    is_bytes: number.measure.is_bytes(),
                    constant: number.poly.as_constant(),
                    sizes: sizes.cloned().unwrap_or_default(),
                },
                None => Stored::Other,
            };
            self.add(&members, stored);
        }
    }

    fn size(&self, path: &Path, owner: Option<&Owner>, pointer: &Pointer) -> Option<Size> {
        let (object, numbers) = (path.object(pointer.object), &path.world.numbers);
        let bytes = object
            .size
            .as_ref()
            .filter(|it| it.is_exact() && it.measure.is_bytes() && pointer.offset.as_constant() == Some(0))?;
        let count = numbers.known_size(pointer.pointee).and_then(|each| bytes.poly.divided_exactly(&each));
        let (per_element, poly) = (count.is_some(), count.unwrap_or(bytes.poly.clone()));
        let (syms, factor) = match poly.terms() {
            [] => (&[][..], poly.constant_part()),
            [(syms, factor)] if poly.constant_part() == 0 => (&syms[..], *factor),
            _ => return None,
        };
        let holder = |sym: &Sym| match self.holders.get(&(owner?.clone(), *sym)).map(Vec::as_slice) {
            Some([only]) => Some(*only),
            Some(_) => None,
            None => {
                let found = path.world.found(*sym)?;
                let location = locate(path, found.holder, &found.offset)?;
                location
                    .members
                    .last()
                    .copied()
                    .filter(|_| location.class.map(|(_, start)| (found.holder, start)).as_ref() == owner)
            }
        };
        let mut counts = syms.iter().map(holder).collect::<Option<Vec<_>>>()?;
        counts.sort_by_key(|member| member.field);
        Some(Size { factor, counts, per_element })
    }
}
