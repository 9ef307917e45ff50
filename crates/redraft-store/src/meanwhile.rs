//! What steps have changed since an observation began, so that it does not take their changes for its command's.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Change, Locked, Reader, Result, Step, TreeId, Update, error::Context};

/// The field `meanwhile` of an observation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meanwhile {
    tree: TreeId,
    /// The steps after this update are read from their logs.
    since: u64,
    /// The changes of earlier ones, copied here because their logs were about to expire.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<Change>,
}

impl Reader<'_> {
    /// For an observation that begins now.
    pub fn from_now(&self) -> Result<Meanwhile> {
        Ok(Meanwhile {
            tree: self.store().layout().tree_id(),
            since: self.store().ledger()?.sequence,
            earlier: Vec::new(),
        })
    }

    /// The changes of own steps during the observation in the file `name`, oldest first.
    pub fn changes_meanwhile(&self, name: &str, meanwhile: Option<Meanwhile>) -> Result<Vec<Change>> {
        let Meanwhile { tree, since, mut earlier } = match meanwhile {
            Some(meanwhile) => meanwhile,
            // Format 1 listed them in a file beside it.
            None => {
                let earlier = self.store().recall_all::<Vec<Change>>(&format!("{name}.meanwhile"))?.concat();
                Meanwhile { tree: self.tree_of_observation(name)?, since: 0, earlier }
            }
        };
        earlier.extend(self.steps_since(&tree, since)?.into_iter().filter(Step::is_own).flat_map(|step| step.changes));
        Ok(earlier)
    }

    fn tree_of_observation(&self, name: &str) -> Result<TreeId> {
        let mut trees = self.store().layout().all_trees()?.into_iter();
        Ok(trees.find(|tree| name.starts_with(&tree.observation_prefix())).and_then(|tree| tree.tree_id()))
    }
}

impl Locked<'_> {
    /// Has `update` copy into each open observation what it would otherwise read from the logs.
    pub(crate) fn copy_meanwhile(&self, update: &mut Update) -> Result<()> {
        let store = self.store();
        for file in store.list_state("observing")?.iter().filter(|file| !file.contains('.')) {
            let name = format!("observing/{file}");
            // The sweep reports what cannot be read.
            let Ok(Some(Value::Object(mut observation))) = store.read_json(&name) else { continue };
            let old = observation.remove("meanwhile").and_then(|old| serde_json::from_value(old).ok());
            let (tree, earlier) = (self.tree_of_observation(&name)?, self.changes_meanwhile(&name, old)?);
            let copied = Meanwhile { tree, earlier, ..self.from_now()? };
            observation.insert("meanwhile".into(), serde_json::to_value(copied).doing("encode a record")?);
            observation.entry("began").or_insert(store.modified(&name)?.into());
            update.put_json(name, &observation)?;
        }
        Ok(())
    }
}
