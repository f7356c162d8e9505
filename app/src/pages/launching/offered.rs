//! The queues or host groups that a form offers. The form holds the id of the chosen one, since
//! someone may rename it, and give its name to another, while the form is open.

use muster_model::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::ui::Options;

/// The id and the name of each.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offered(pub Options);

impl Offered {
    pub fn id_of(&self, name: &str) -> Option<String> {
        self.0.iter().find(|(_, own)| own == name).map(|(id, _)| id.clone())
    }

    pub fn name_of(&self, id: &str) -> Option<String> {
        self.0.iter().find(|(own, _)| own == id).map(|(_, name)| name.clone())
    }

    /// What is set must show as set, even if the viewer could not have chosen it.
    pub fn include(&mut self, id: String, name: String) {
        match self.0.iter_mut().find(|(own, _)| *own == id) {
            Some(known) => known.1 = name,
            None => self.0.push((id, name)),
        }
    }

    /// Turns to what is offered `now`, and returns the name of the `chosen` one. If that is no longer
    /// offered, the server will say why, unless another has taken its name.
    pub fn follow(&mut self, now: Self, field: &str, chosen: String) -> Result<Option<String>> {
        let before = std::mem::replace(self, now);
        if let Some(name) = self.name_of(&chosen) {
            return Ok(Some(name));
        }
        let Some(name) = before.name_of(&chosen) else { return Ok(None) };
        let has_passed = self.id_of(&name).is_some();
        self.include(chosen, name.clone());
        if has_passed {
            let detail = format!(
                "The name “{name}” has passed to another since you opened this. Choose again."
            );
            return Err(Error::invalid(field, detail));
        }
        Ok(Some(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_follows_a_rename_and_never_lands_on_a_namesake() {
        let offered = |all: &[(i64, &str)]| {
            Offered(all.iter().map(|&(id, name)| (id.to_string(), name.into())).collect())
        };
        let follow = |now| offered(&[(1, "office")]).follow(offered(now), "host_group", "1".into());
        assert_eq!(follow(&[(1, "annex"), (2, "office")]).unwrap().unwrap(), "annex");
        assert_eq!(follow(&[]).unwrap().unwrap(), "office");
        assert!(follow(&[(2, "office")]).is_err());
    }
}
