//! How grave each rule's findings are.

use super::Selector;
use crate::finding::{Check, Level};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::str::FromStr;

#[derive(Debug, Default, Deserialize)]
pub struct Severities(BTreeMap<Name, Level>);

/// Of two that match a rule, the greater is the more specific.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Rules(Selector),
    UnusedSuppression,
}

impl Severities {
    pub fn of(&self, check: Check) -> Level {
        let matches = |name: &Name| match (name, check) {
            (Name::Rules(selector), Check::Rule(rule)) => selector.matches(rule),
            (name, check) => (name, check) == (&Name::UnusedSuppression, Check::UnusedSuppression),
        };
        self.0.iter().rfind(|(name, _)| matches(name)).map_or(check.default_level(), |(_, level)| *level)
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name == Check::UnusedSuppression.name() {
            Ok(Self::UnusedSuppression)
        } else {
            name.parse().map(Self::Rules)
        }
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::parsed::deserialize(deserializer)
    }
}
