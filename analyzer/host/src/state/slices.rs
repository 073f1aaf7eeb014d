//! The rules' own state along a path. The interpreter forks and joins it, and never reads it.

use std::any::Any;
use std::rc::Rc;

/// What one rule remembers of a path. A path starts with the default.
pub trait Slice: Any + Clone + Default {
    /// Two paths meet.
    fn join(&mut self, other: &Self);
}

type Erased = Rc<dyn Any>;

#[derive(Clone)]
struct Entry {
    value: Erased,
    /// Joins it with another of its type, or with the default.
    join: fn(&Erased, Option<&Erased>) -> Erased,
}

#[derive(Clone, Default)]
pub struct Slices(Option<Rc<Vec<Entry>>>);

impl Slices {
    fn entries(&self) -> &[Entry] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// None if it is still the default.
    pub fn get<T: Slice>(&self) -> Option<&T> {
        self.entries().iter().find_map(|entry| entry.value.downcast_ref())
    }

    pub fn update<T: Slice>(&mut self, change: impl FnOnce(&mut T)) {
        let mut value = self.get::<T>().cloned().unwrap_or_default();
        change(&mut value);
        let entries = Rc::make_mut(self.0.get_or_insert_default());
        entries.retain(|entry| !entry.value.is::<T>());
        entries.push(Entry { value: Rc::new(value), join: join_erased::<T> });
    }

    pub(crate) fn join(&mut self, other: &Slices) {
        if self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr) {
            return;
        }
        let partner = |slices: &Slices, entry: &Entry| {
            slices.entries().iter().map(|it| it.value.clone()).find(|it| (**it).type_id() == (*entry.value).type_id())
        };
        let own = self.entries().iter().map(|entry| (entry, partner(other, entry)));
        let others = other.entries().iter().filter(|entry| partner(self, entry).is_none()).map(|entry| (entry, None));
        let joined = own
            .chain(others)
            .map(|(entry, partner)| Entry { value: (entry.join)(&entry.value, partner.as_ref()), ..*entry });
        self.0 = Some(Rc::new(joined.collect()));
    }
}

fn join_erased<T: Slice>(own: &Erased, other: Option<&Erased>) -> Erased {
    let mut joined = own.downcast_ref::<T>().cloned().unwrap_or_default();
    joined.join(other.and_then(|other| other.downcast_ref()).unwrap_or(&T::default()));
    Rc::new(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Default, Debug, PartialEq)]
    struct Least(u32);

    impl Slice for Least {
        fn join(&mut self, other: &Self) {
            self.0 = self.0.min(other.0);
        }
    }

    #[test]
    fn a_fork_keeps_its_changes_to_itself_until_the_join() {
        let mut first = Slices::default();
        first.update(|it: &mut Least| it.0 = 5);
        let mut second = first.clone();
        second.update(|it: &mut Least| it.0 = 3);
        assert_eq!(first.get(), Some(&Least(5)));
        first.join(&second);
        assert_eq!(first.get(), Some(&Least(3)));
    }

    #[test]
    fn a_path_that_never_set_it_joins_as_the_default() {
        let (mut untouched, mut set) = (Slices::default(), Slices::default());
        set.update(|it: &mut Least| it.0 = 5);
        untouched.join(&set);
        assert_eq!(untouched.get(), Some(&Least(0)));
    }
}
