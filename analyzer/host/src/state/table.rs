//! A map from small numbers whose copies share what they have not changed, so that forking a
//! state is free and comparing two visits only the differences.

use std::rc::Rc;

const BITS: u32 = 4;
const LEVELS: u32 = 5;
pub const CAPACITY: usize = 1 << (BITS * LEVELS);

enum Node<T> {
    Branch([Option<Rc<Node<T>>>; 1 << BITS]),
    Leaf(T),
}

impl<T: Clone> Clone for Node<T> {
    fn clone(&self) -> Self {
        match self {
            Node::Branch(children) => Node::Branch(children.clone()),
            Node::Leaf(value) => Node::Leaf(value.clone()),
        }
    }
}

type Keys = smallvec::SmallVec<[u32; 16]>;
type Link<T> = Option<Rc<Node<T>>>;

#[derive(Clone)]
pub struct Table<T>([Link<T>; 2]);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table([None, None])
    }
}

/// Most runs make few objects, so the first have a shallow tree to themselves.
const TREE_LEVELS: [u32; 2] = [3, LEVELS];

fn tree(key: u32) -> usize {
    usize::from(key >> (BITS * TREE_LEVELS[0]) != 0)
}

fn digit(key: u32, level: u32) -> usize {
    (key >> (BITS * (level - 1))) as usize % (1 << BITS)
}

impl<T: Clone> Table<T> {
    pub fn get(&self, key: u32) -> Option<&T> {
        let (mut node, mut level) = (self.0[tree(key)].as_deref()?, TREE_LEVELS[tree(key)]);
        loop {
            match node {
                Node::Branch(children) => (node, level) = (children[digit(key, level)].as_deref()?, level - 1),
                Node::Leaf(value) => return Some(value),
            }
        }
    }

    /// The place of a key's entry, in branches that no copy shares.
    fn own_link(&mut self, key: u32) -> &mut Link<T> {
        let mut link = &mut self.0[tree(key)];
        for level in (1..=TREE_LEVELS[tree(key)]).rev() {
            match Rc::make_mut(link.get_or_insert_with(|| Rc::new(Node::Branch(Default::default())))) {
                Node::Branch(children) => link = &mut children[digit(key, level)],
                Node::Leaf(_) => unreachable!("leaves are on the last level"),
            }
        }
        link
    }

    pub fn insert(&mut self, key: u32, value: T) {
        *self.own_link(key) = Some(Rc::new(Node::Leaf(value)));
    }

    pub fn get_or_insert(&mut self, key: u32, make: impl FnOnce() -> T) -> &mut T {
        match Rc::make_mut(self.own_link(key).get_or_insert_with(|| Rc::new(Node::Leaf(make())))) {
            Node::Leaf(value) => value,
            Node::Branch(_) => unreachable!("the last level holds leaves"),
        }
    }

    pub fn remove(&mut self, key: u32) {
        fn remove<T: Clone>(link: &mut Link<T>, key: u32, level: u32) {
            if let Some(node) = link.as_mut().filter(|_| level > 0)
                && let Node::Branch(children) = Rc::make_mut(node)
            {
                remove(&mut children[digit(key, level)], key, level - 1);
                if children.iter().any(Option::is_some) {
                    return;
                }
            }
            *link = None;
        }
        if self.get(key).is_some() {
            remove(&mut self.0[tree(key)], key, TREE_LEVELS[tree(key)]);
        }
    }

    /// The keys whose entries the two do not share, in order.
    pub fn differences(&self, other: &Table<T>) -> Keys {
        fn walk<T>(a: &Link<T>, b: &Link<T>, prefix: u32, level: u32, found: &mut Keys) {
            fn children<T>(link: &Link<T>) -> &[Link<T>; 1 << BITS] {
                match link.as_deref() {
                    Some(Node::Branch(children)) => children,
                    _ => &const { [const { None }; 1 << BITS] },
                }
            }
            if level == 0 {
                return found.push(prefix);
            }
            for (index, (a, b)) in children(a).iter().zip(children(b)).enumerate() {
                if a.as_ref().map(Rc::as_ptr) != b.as_ref().map(Rc::as_ptr) {
                    walk(a, b, prefix << BITS | index as u32, level - 1, found);
                }
            }
        }
        let mut found = Keys::new();
        for ((a, b), levels) in self.0.iter().zip(&other.0).zip(TREE_LEVELS) {
            if a.as_ref().map(Rc::as_ptr) != b.as_ref().map(Rc::as_ptr) {
                walk(a, b, 0, levels, &mut found);
            }
        }
        found
    }

    /// Adds the entries that only the other has.
    pub fn include(&mut self, other: &Table<T>) {
        for key in self.differences(other) {
            if let (None, Some(value)) = (self.get(key), other.get(key)) {
                self.insert(key, value.clone());
            }
        }
    }

    pub fn keys(&self) -> Keys {
        self.differences(&Table::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_differs_only_where_it_was_changed() {
        let mut table = Table::default();
        (0..5000).for_each(|key| *table.get_or_insert(key, || 0) = key);
        let mut copy = table.clone();
        *copy.get_or_insert(17, || 0) = 1;
        copy.remove(4500);
        assert_eq!(table.differences(&copy)[..], [17, 4500]);
        assert_eq!((table.get(17), copy.get(17), copy.get(4500)), (Some(&17), Some(&1), None));
    }
}
