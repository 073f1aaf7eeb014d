//! `required-version`.

use semver::{Op, Version, VersionReq};
use serde::{Deserialize, Deserializer};
use std::str::FromStr;

/// Reading one fails unless this cuda-lint meets it.
#[derive(Debug)]
pub struct RequiredVersion;

impl FromStr for RequiredVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = |error| format!("`{text}` is no version requirement, such as \">=0.1, <0.3\": {error}");
        let mut required = VersionReq::parse(&text.replace("==", "=")).map_err(invalid)?;
        // As for pip, and unlike Cargo, a bare version means just that one.
        if !text.contains('^') {
            required.comparators.iter_mut().filter(|part| part.op == Op::Caret).for_each(|part| part.op = Op::Exact);
        }
        let own = Version::parse(env!("CARGO_PKG_VERSION")).expect("Cargo has checked the version");
        if required.matches(&own) {
            Ok(Self)
        } else {
            Err(format!("this needs cuda-lint {text}, but {own} is running"))
        }
    }
}

impl<'de> Deserialize<'de> for RequiredVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::parsed::deserialize(deserializer)
    }
}
