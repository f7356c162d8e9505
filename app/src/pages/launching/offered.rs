//! The things that a form offers by name, which it can still tell apart after they are renamed.

use muster_model::{Error, Result};
use serde::{Deserialize, Serialize};

/// The id and the name of each.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offered(pub Vec<(i64, String)>);

impl Offered {
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|(_, name)| name.clone()).collect()
    }

    /// What the one that was offered as `name` is called `now`. If it is no longer offered, the
    /// server will say why, unless another has taken its name.
    pub fn follow(&self, now: &Self, field: &str, name: String) -> Result<String> {
        let Some((chosen, _)) = self.0.iter().find(|(_, own)| *own == name) else {
            return Ok(name);
        };
        match now.0.iter().find(|(id, _)| id == chosen) {
            Some((_, present)) => Ok(present.clone()),
            None if now.names().contains(&name) => {
                let detail = format!(
                    "The name “{name}” has passed to another since you opened this. Load the page again."
                );
                Err(Error::invalid(field, detail))
            }
            None => Ok(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_follows_a_rename_and_never_lands_on_a_namesake() {
        let offered = |all: &[(i64, &str)]| {
            Offered(all.iter().map(|&(id, name)| (id, name.into())).collect())
        };
        let follow =
            |now| offered(&[(1, "office")]).follow(&offered(now), "host_group", "office".into());
        assert_eq!(follow(&[(1, "annex"), (2, "office")]).unwrap(), "annex");
        assert_eq!(follow(&[]).unwrap(), "office");
        assert!(follow(&[(2, "office")]).is_err());
    }
}
