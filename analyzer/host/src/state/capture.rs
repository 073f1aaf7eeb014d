//! A stream capture that is surely under way: its mode, and which streams have joined it.

use super::Work;
use crate::memory::ObjectId;
use crate::site::Site;
use cuda_lint_numbers::Facts;
use std::rc::Rc;

/// A stream by its handle, whether or not its order with others is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Legacy,
    PerThread,
    Handle(ObjectId),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Capture {
    pub begun: Site,
    /// What the path had assumed by then.
    pub facts: Facts,
    /// Its mode is known to refuse the calls that may wait or allocate.
    pub is_strict: bool,
    /// Whether its first stream is ordered with the legacy one, if we saw that made.
    pub is_blocking: Option<bool>,
    /// Every fork and join so far was seen.
    pub is_followed: bool,
    /// The first is where it began.
    members: Vec<Member>,
    /// The events that were recorded in it, each with the work before it.
    events: Vec<(ObjectId, Vec<u32>)>,
}

#[derive(Clone, Debug)]
struct Member {
    lane: Lane,
    /// The work that its next follows.
    follows: Vec<u32>,
    latest: Option<Rc<Work>>,
}

fn include(all: &mut Vec<u32>, more: &[u32]) {
    all.extend(more);
    all.sort_unstable();
    all.dedup();
}

impl Capture {
    pub fn new(begun: Site, facts: Facts, lane: Lane, is_strict: bool, is_blocking: Option<bool>) -> Capture {
        let members = vec![Member { lane, follows: Vec::new(), latest: None }];
        let is_followed = lane != Lane::Unknown;
        Capture { begun, facts, is_strict, is_blocking, is_followed, members, events: Vec::new() }
    }

    pub fn origin(&self) -> Lane {
        self.members[0].lane
    }

    fn member(&mut self, lane: Lane) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.lane == lane)
    }

    pub fn has(&self, lane: Lane) -> bool {
        lane != Lane::Unknown && self.members.iter().any(|member| member.lane == lane)
    }

    pub fn has_event(&self, event: ObjectId) -> bool {
        self.events.iter().any(|(known, _)| *known == event)
    }

    pub fn add(&mut self, work: &Rc<Work>) {
        if let Some(member) = self.member(work.lane) {
            member.follows.push(work.id);
            member.latest = Some(work.clone());
        }
    }

    pub fn record(&mut self, event: Option<ObjectId>, lane: Lane) {
        self.is_followed &= event.is_some() && self.has(lane);
        self.events.retain(|(known, _)| Some(*known) != event);
        let follows = self.member(lane).map(|member| member.follows.clone());
        self.events.extend(event.zip(follows));
    }

    pub fn wait(&mut self, lane: Lane, event: Option<ObjectId>) {
        let recorded = self.events.iter().find(|(known, _)| Some(*known) == event).map(|(_, it)| it.clone());
        let Some(follows) = recorded.filter(|_| lane != Lane::Unknown) else { return self.is_followed = false };
        match self.member(lane) {
            Some(member) => include(&mut member.follows, &follows),
            None => self.members.push(Member { lane, follows, latest: None }),
        }
    }

    /// Work on another stream that the first has not waited for.
    pub fn unjoined(&self) -> Option<&Rc<Work>> {
        let mut latest = self.members.iter().filter_map(|member| member.latest.as_ref());
        latest.find(|work| self.is_followed && !self.members[0].follows.contains(&work.id))
    }

    /// A fork or a join on either path counts. None unless both are in this capture.
    pub fn join(&self, other: &Capture) -> Option<Capture> {
        let mut joined = (self.begun.span == other.begun.span).then(|| self.clone())?;
        joined.is_followed &= other.is_followed;
        for theirs in &other.members {
            match joined.member(theirs.lane) {
                Some(own) => include(&mut own.follows, &theirs.follows),
                None => joined.members.push(theirs.clone()),
            }
        }
        for (event, follows) in &other.events {
            match joined.events.iter_mut().find(|(known, _)| known == event) {
                Some((_, own)) => include(own, follows),
                None => joined.events.push((*event, follows.clone())),
            }
        }
        Some(joined)
    }
}
