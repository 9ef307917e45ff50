//! The policy that an embedding program gives in code.

use std::{path::Path, sync::Arc};

use redraft_policy::Policy;
use redraft_store::Version;
use serde::Serialize;
use serde_json::Value;

use crate::base::{Error, Result};

#[derive(Clone)]
pub(crate) struct GivenPolicy {
    pub(super) rules: Arc<Policy>,
    pub(super) is_contained: Option<bool>,
    pub(super) digest: Version,
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    let hint = "It takes the keys of redraft.toml, which docs/configuration.md lists, and containment.";
    Error::invalid(format!("the policy cannot be used: {:.300}", cause.to_string()), hint)
}

impl GivenPolicy {
    pub fn read(given: impl Serialize) -> Result<Self> {
        let Value::Object(mut keys) = serde_json::to_value(given).map_err(unusable)? else {
            return Err(unusable("it is not a table of settings"));
        };
        let is_contained = match keys.remove("containment") {
            None | Some(Value::Null) => None,
            Some(Value::Bool(is_contained)) => Some(is_contained),
            Some(name) if name == "strict" || name == "none" => Some(name == "strict"),
            Some(_) => return Err(unusable(r#"containment is neither "strict" nor "none""#)),
        };
        let keys = Value::from(keys);
        let digest = Version::of(keys.to_string().as_bytes());
        Ok(Self { rules: Arc::new(serde_json::from_value(keys).map_err(unusable)?), is_contained, digest })
    }

    pub fn check(&self, root: &Path) -> Result<()> {
        self.rules.check_patterns(&root.to_string_lossy()).map_err(unusable)
    }
}
