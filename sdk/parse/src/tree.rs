//! The result under construction: ordered objects and lists in one arena.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use crate::json::write_text;
use crate::{Declined, Match, Parsed, Value};

const ROOT: u32 = 0;
const NOWHERE: u32 = 1;
/// The root is nobody's member, so its number can end a chain.
const END: u32 = ROOT;
/// Members past this many are found through the index rather than by walking the chain.
const WALKED_MEMBERS: u32 = 48;

#[derive(Clone, Copy, Default)]
struct Span(u32, u32);

impl Span {
    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    Object,
    List,
    /// A list that is written as its member when it has only one.
    OneOrList,
}

struct Entry {
    shape: Shape,
    hash: u32,
    /// `"key":` followed, for a scalar, by its JSON. Members of a list have no key.
    text: Span,
    key_length: u32,
    next: u32,
    first: u32,
    last: u32,
    members: u32,
}

#[derive(Default)]
struct Arena {
    entries: Vec<Entry>,
    text: String,
    /// From parent and key hash to member. Of two keys with one hash it holds the later.
    index: HashMap<u64, u32, BuildHasherDefault<Mixer>>,
}

/// A JSON object that keeps its keys in order of arrival.
pub struct Tree(RefCell<Arena>);

/// An object or a list in a [`Tree`].
#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: u32,
}

impl Default for Tree {
    fn default() -> Self {
        Self::new()
    }
}

impl Tree {
    pub fn new() -> Self {
        let mut arena = Arena {
            entries: Vec::with_capacity(128),
            text: String::with_capacity(4096),
            ..Arena::default()
        };
        arena
            .entries
            .extend([ROOT, NOWHERE].map(|_| Entry::new(Shape::Object, 0, Span::default())));
        Self(RefCell::new(arena))
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, id: ROOT }
    }

    /// Stands for a section whose heading has not come yet. Storing into it declines the output.
    pub fn nowhere(&self) -> Node<'_> {
        Node { tree: self, id: NOWHERE }
    }

    pub fn at(&self, key: &str) -> Node<'_> {
        self.root().at(key)
    }

    pub fn path(&self, path: &'static str) -> Node<'_> {
        self.root().path(path)
    }

    pub fn finish(&self) -> Parsed {
        let arena = self.0.borrow();
        if let Some(stray) = arena.members(NOWHERE).next() {
            return Err(Declined::NoHeading(arena.key(stray).trim_matches(['"', ':']).to_owned()));
        }
        if self.root().is_empty() {
            return Err(Declined::Empty);
        }
        let mut out = String::with_capacity(arena.text.len() + 2 * arena.entries.len());
        arena.write(ROOT, &mut out);
        Ok(out)
    }
}

impl<'t> Node<'t> {
    /// The object under this key, made if need be.
    pub fn at(self, key: &str) -> Self {
        self.container(Some(key), Shape::Object)
    }

    /// The object under this number, made if need be.
    pub fn nth(self, number: usize) -> Self {
        self.at(&number.to_string())
    }

    /// The object at a path of dotted keys, made if need be.
    pub fn path(self, path: &'static str) -> Self {
        path.split('.').fold(self, Self::at)
    }

    /// Adds an object under the next of the keys "1", "2" and so on.
    pub fn next_numbered(self) -> Self {
        self.nth(self.len() + 1)
    }

    /// The list under this key, made if need be.
    pub fn list(self, key: &str) -> Self {
        self.container(Some(key), Shape::List)
    }

    /// Adds an object to this list.
    pub fn push_object(self) -> Self {
        self.container(None, Shape::Object)
    }

    /// Adds a scalar to this list.
    pub fn push<'v>(self, value: impl Into<Value<'v>>) {
        self.store(None, &value.into());
    }

    /// Replaces the list under this key.
    pub fn set_list<'v>(self, key: &str, values: impl IntoIterator<Item = impl Into<Value<'v>>>) {
        self.set(key, Value::Null);
        let list = self.list(key);
        values.into_iter().for_each(|value| list.push(value));
    }

    pub fn set<'v>(self, key: &str, value: impl Into<Value<'v>>) {
        self.store(Some(key), &value.into());
    }

    /// Keeps the value that is already there.
    pub fn set_default<'v>(self, key: &str, value: impl Into<Value<'v>>) {
        if !self.has(key) {
            self.set(key, value);
        }
    }

    /// Stores each named capture under its name.
    #[inline(never)]
    pub fn fill(self, captures: &Match) {
        for (path, value) in captures.fields() {
            match path.bytes().rposition(|byte| byte == b'.') {
                Some(dot) => self.path(&path[..dot]).store(Some(&path[dot + 1..]), &value),
                None => self.store(Some(path), &value),
            }
        }
    }

    /// [`Node::fill`], for use in an expression.
    pub fn with(self, captures: &Match) -> Self {
        self.fill(captures);
        self
    }

    /// Stores a copy of every scalar and object of `other` here.
    pub fn copy_from(self, other: Node<'t>) {
        self.tree.0.borrow_mut().copy(other.id, self.id);
    }

    /// An object outside the result, to collect fields whose place is not known yet.
    pub fn draft(self) -> Self {
        let mut arena = self.tree.0.borrow_mut();
        arena.entries.push(Entry::new(Shape::Object, 0, Span::default()));
        Self { id: arena.entries.len() as u32 - 1, ..self }
    }

    /// Gives a draft its place under this key. It can still be added to.
    pub fn adopt(self, key: &str, draft: Node<'t>) {
        let mut arena = self.tree.0.borrow_mut();
        let key = arena.spell(Some(key));
        let id = arena.container(self.id, key, Shape::OneOrList);
        let holder = &mut arena.entries[id as usize];
        (holder.first, holder.last, holder.members) = (draft.id, draft.id, 1);
    }

    /// A new object under this key. If the key is taken, its value becomes a list of them all.
    pub fn one_or_more(self, key: &str) -> Self {
        self.container(Some(key), Shape::OneOrList).push_object()
    }

    pub fn has(self, key: &str) -> bool {
        let mut arena = self.tree.0.borrow_mut();
        let key = arena.spell(Some(key));
        let found = arena.find(self.id, key, arena.hash(key));
        arena.text.truncate(key.range().start);
        found.is_some()
    }

    pub fn len(self) -> usize {
        self.tree.0.borrow().entries[self.id as usize].members as usize
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn is_nowhere(self) -> bool {
        self.id == NOWHERE
    }

    #[inline(never)]
    fn container(self, key: Option<&str>, shape: Shape) -> Self {
        let mut arena = self.tree.0.borrow_mut();
        let key = arena.spell(key);
        Self { id: arena.container(self.id, key, shape), ..self }
    }

    #[inline(never)]
    fn store(self, key: Option<&str>, value: &Value) {
        if !matches!(value, Value::Absent) {
            let mut arena = self.tree.0.borrow_mut();
            let key = arena.spell(key);
            value.write(&mut arena.text);
            let text = Span(key.0, arena.text.len() as u32);
            arena.scalar(self.id, key, text);
        }
    }
}

impl Entry {
    fn new(shape: Shape, hash: u32, key: Span) -> Self {
        Self {
            shape,
            hash,
            text: key,
            key_length: key.1 - key.0,
            next: END,
            first: END,
            last: END,
            members: 0,
        }
    }

    fn key(&self) -> Span {
        Span(self.text.0, self.text.0 + self.key_length)
    }
}

impl Arena {
    fn spell(&mut self, key: Option<&str>) -> Span {
        let start = self.text.len() as u32;
        if let Some(key) = key {
            write_text(key, &mut self.text);
            self.text.push(':');
        }
        Span(start, self.text.len() as u32)
    }

    fn hash(&self, key: Span) -> u32 {
        let mut mixer = Mixer::default();
        mixer.write(&self.text.as_bytes()[key.range()]);
        mixer.finish() as u32
    }

    fn key(&self, id: u32) -> &str {
        &self.text[self.entries[id as usize].key().range()]
    }

    fn members(&self, parent: u32) -> impl Iterator<Item = u32> {
        let link = |id: u32| (id != END).then_some(id);
        std::iter::successors(link(self.entries[parent as usize].first), move |&id| {
            link(self.entries[id as usize].next)
        })
    }

    fn find(&self, parent: u32, key: Span, hash: u32) -> Option<u32> {
        if key.range().is_empty() {
            return None;
        }
        let is_it = |&id: &u32| {
            self.entries[id as usize].hash == hash && self.key(id) == &self.text[key.range()]
        };
        if self.entries[parent as usize].members > WALKED_MEMBERS {
            let indexed = self.index.get(&slot(parent, hash))?;
            if is_it(indexed) {
                return Some(*indexed);
            }
        }
        self.members(parent).find(is_it)
    }

    fn container(&mut self, parent: u32, key: Span, shape: Shape) -> u32 {
        let count = self.entries.len();
        let id = self.member(parent, key);
        let entry = &mut self.entries[id as usize];
        if entry.shape != shape {
            *entry = Entry { next: entry.next, ..Entry::new(shape, entry.hash, entry.key()) };
        }
        if self.entries.len() == count && key.range().end == self.text.len() {
            self.text.truncate(key.range().start);
        }
        id
    }

    fn scalar(&mut self, parent: u32, key: Span, text: Span) {
        let id = self.member(parent, key);
        let entry = &mut self.entries[id as usize];
        (entry.shape, entry.text) = (Shape::Scalar, text);
    }

    /// The member with this key, added if need be.
    fn member(&mut self, parent: u32, key: Span) -> u32 {
        let hash = self.hash(key);
        if let Some(id) = self.find(parent, key, hash) {
            return id;
        }
        let id = self.entries.len() as u32;
        self.entries.push(Entry::new(Shape::Scalar, hash, key));
        let owner = &mut self.entries[parent as usize];
        owner.members += 1;
        let members = owner.members;
        match std::mem::replace(&mut owner.last, id) {
            END => owner.first = id,
            previous => self.entries[previous as usize].next = id,
        }
        if members == WALKED_MEMBERS + 1 {
            let slots: Vec<_> = self
                .members(parent)
                .map(|id| (slot(parent, self.entries[id as usize].hash), id))
                .collect();
            self.index.extend(slots);
        } else if members > WALKED_MEMBERS {
            self.index.insert(slot(parent, hash), id);
        }
        id
    }

    fn copy(&mut self, from: u32, to: u32) {
        for id in self.members(from).collect::<Vec<_>>() {
            let entry = &self.entries[id as usize];
            let (shape, key, text) = (entry.shape, entry.key(), entry.text);
            // The copy gets its own key, as `container` gives back a key that it finds it has already.
            let start = self.text.len() as u32;
            self.text.extend_from_within(text.range());
            let key = Span(start, start + key.1 - key.0);
            if shape == Shape::Scalar {
                self.scalar(to, key, Span(start, self.text.len() as u32));
            } else {
                let copy = self.container(to, key, shape);
                self.copy(id, copy);
            }
        }
    }

    fn write(&self, id: u32, out: &mut String) {
        let node = &self.entries[id as usize];
        if node.shape == Shape::OneOrList && node.members == 1 {
            return self.write(node.first, out);
        }
        let is_list = node.shape != Shape::Object;
        out.push(if is_list { '[' } else { '{' });
        for member in self.members(id) {
            let entry = &self.entries[member as usize];
            out.push_str(&self.text[entry.text.range()]);
            if entry.shape != Shape::Scalar {
                self.write(member, out);
            }
            if entry.next != END {
                out.push(',');
            }
        }
        out.push(if is_list { ']' } else { '}' });
    }
}

fn slot(parent: u32, hash: u32) -> u64 {
    (u64::from(parent) << 32) | u64::from(hash)
}

/// A multiplicative hash, several times cheaper than the standard one on short keys. Output crafted
/// to collide only runs the parse into the sandbox's time limit.
#[derive(Default)]
pub struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        let (words, tail) = bytes.as_chunks();
        words.iter().for_each(|word| self.write_u64(u64::from_le_bytes(*word)));
        self.write_u64(tail.iter().fold(1, |word, &byte| (word << 8) | u64::from(byte)));
    }

    fn write_u64(&mut self, word: u64) {
        let product = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.0 = product ^ (product >> 32);
    }

    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_keep_their_order_and_the_last_value_wins() {
        let tree = Tree::new();
        tree.at("b").set("x", 1);
        tree.path("a.c").list("l").push("v");
        tree.path("a.c").list("l").push_object().set("y", Value::Null);
        tree.at("b").set("x", "\"");
        tree.at("b").set_default("x", 3);
        assert_eq!(tree.finish().unwrap(), r#"{"b":{"x":"\""},"a":{"c":{"l":["v",{"y":null}]}}}"#);
    }

    #[test]
    fn a_draft_appears_only_where_it_is_copied() {
        let tree = Tree::new();
        let draft = tree.root().draft();
        draft.at("a").set("b", true);
        tree.path("x.a").set("c", 1);
        tree.at("x").copy_from(draft);
        assert_eq!(tree.finish().unwrap(), r#"{"x":{"a":{"c":1,"b":true}}}"#);
    }

    #[test]
    fn an_adopted_draft_stays_live_and_repeats_become_a_list() {
        let tree = Tree::new();
        let draft = tree.root().draft();
        tree.root().adopt("a", draft);
        draft.set("x", 1);
        for key in ["b", "c", "c"] {
            tree.root().one_or_more(key).set("y", 2);
        }
        assert_eq!(tree.finish().unwrap(), r#"{"a":{"x":1},"b":{"y":2},"c":[{"y":2},{"y":2}]}"#);
    }

    #[test]
    fn nothing_and_strays_are_declined() {
        let tree = Tree::new();
        assert_eq!(tree.finish(), Err(Declined::Empty));
        tree.nowhere().set("mtu", 1);
        assert_eq!(tree.finish(), Err(Declined::NoHeading("mtu".into())));
    }

    #[test]
    fn random_insertions_agree_with_serde_json() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (tree, mut model) = (Tree::new(), json!({}));
        for value in 0..5000 {
            let (outer, inner) = (rng.u8(..70).to_string(), rng.u8(..).to_string());
            tree.at(&outer).set(&inner, value);
            model[&outer][&inner] = json!(value);
        }
        assert_eq!(tree.finish().unwrap(), model.to_string());
    }
}
