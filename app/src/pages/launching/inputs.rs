//! The values of a robot's inputs. A form holds them as one JSON text.

use muster_model::robots::{InputType, Inputs, Manifest};
use serde_json::Value;

use super::Launch;
use crate::pages::prelude::*;

pub fn encode(inputs: &Inputs) -> String {
    serde_json::to_string(inputs).unwrap_or_default()
}

pub fn decode(text: &str) -> Inputs {
    serde_json::from_str(text).unwrap_or_default()
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// As the engine's errors name it.
fn field_name(input: &str) -> String {
    format!("inputs.{input}")
}

impl Launch {
    pub(super) fn edit_inputs(self) {
        let Some(chosen) = self.chosen.get_untracked() else { return };
        let given = decode(&untrack(|| self.form.get("inputs")));
        let manifest = chosen.manifest.clone();
        Dialog::new("Robot input parameters")
            .values(given.iter().map(|(name, value)| (field_name(name), text(value))).collect())
            .content(move |form| fields(form, &manifest))
            .ask("Apply", (self, chosen.manifest), |(launch, manifest), form| async move {
                let mut inputs = Inputs::new();
                for (name, input) in &manifest.inputs {
                    let typed = form.get(&field_name(name));
                    if !typed.is_empty() {
                        inputs.insert(name.clone(), input.kind.parse(name, &typed)?);
                    }
                }
                manifest.fill_inputs(&inputs)?;
                launch.form.set("inputs", encode(&inputs));
                launch.form.forgive("robot");
                Ok(())
            });
    }
}

fn fields(form: Form, manifest: &Manifest) -> AnyView {
    parts(manifest.inputs.iter().map(|(name, input)| {
        let default = input
            .default
            .as_ref()
            .map_or("Required.".into(), |value| format!("Left empty, it is “{}”.", text(value)));
        let field = form
            .field(&field_name(name), name)
            .hint(format!("{} {default}", input.description).trim());
        match input.kind {
            InputType::Boolean => field.select(or_none("", named(["true".into(), "false".into()]))),
            InputType::String | InputType::Number => field.text(),
        }
    }))
}
