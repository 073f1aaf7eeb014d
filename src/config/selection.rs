//! Which rules are on.

use crate::spelling;
use cuda_lint_rules::{Family, Rule};
use serde::{Deserialize, Deserializer};
use std::str::FromStr;

/// A name for some rules, from the least specific to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    All,
    Default,
    Family(Family),
    Rule(Rule),
}

impl Selector {
    fn all() -> impl Iterator<Item = Selector> {
        let families = Family::ALL.iter().copied().map(Selector::Family);
        [Selector::All, Selector::Default].into_iter().chain(families).chain(Rule::ALL.iter().copied().map(Self::Rule))
    }

    pub fn name(self) -> &'static str {
        match self {
            Selector::All => "all",
            Selector::Default => "default",
            Selector::Family(family) => family.name(),
            Selector::Rule(rule) => rule.name(),
        }
    }

    pub fn matches(self, rule: Rule) -> bool {
        match self {
            Selector::All => true,
            Selector::Default => rule.is_default(),
            Selector::Family(family) => rule.family() == family,
            Selector::Rule(named) => rule == named,
        }
    }

    fn specificity(self) -> u8 {
        match self {
            Selector::All => 0,
            Selector::Default => 1,
            Selector::Family(_) => 2,
            Selector::Rule(_) => 3,
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::all().find(|selector| selector.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| spelling::unknown("rule", name, Self::all().map(Self::name)))
    }
}

impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::parsed::deserialize(deserializer)
    }
}

/// Applies one layer of choices, the config's or the flags', to the rules that were on before it.
/// The most specific name decides, and `ignore` wins a tie.
pub fn refine(before: &[Rule], select: Option<&[Selector]>, extend: &[Selector], ignore: &[Selector]) -> Vec<Rule> {
    let is_on = |rule: &Rule| {
        let strength = |list: &[Selector]| list.iter().filter(|s| s.matches(*rule)).map(|s| s.specificity()).max();
        match (strength(select.unwrap_or_default()).max(strength(extend)), strength(ignore)) {
            (None, None) => select.is_none() && before.contains(rule),
            (on, off) => on > off,
        }
    };
    Rule::ALL.iter().copied().filter(is_on).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAK: Selector = Selector::Rule(Rule::Leak);
    const LIFETIMES: Selector = Selector::Family(Family::Lifetimes);

    #[test]
    fn the_most_specific_name_decides() {
        assert_eq!(refine(Rule::ALL, Some(&[LEAK]), &[], &[LIFETIMES]), [Rule::Leak]);
        assert_eq!(refine(Rule::ALL, Some(&[LEAK]), &[], &[LEAK]), []);
        assert_eq!(refine(&[], Some(&[Selector::All]), &[], &[LEAK]).len(), Rule::ALL.len() - 1);
    }

    #[test]
    fn only_select_forgets_the_layer_below() {
        assert_eq!(refine(&[Rule::DoubleFree], None, &[LEAK], &[]), [Rule::DoubleFree, Rule::Leak]);
        assert_eq!(refine(&[Rule::DoubleFree], Some(&[LEAK]), &[], &[]), [Rule::Leak]);
    }
}
