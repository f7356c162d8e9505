//! A queue's JSON Schema.

use jsonschema::{PatternOptions, Validator};
use muster_model::{Error, Json, Result};

use super::settings::Settings;

pub fn compile(schema: &str) -> Result<Validator> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::invalid("schema", format!("This is not a usable JSON Schema: {cause}."))
    };
    let schema = serde_json::from_str(schema).map_err(|cause| refuse(&cause))?;
    // This engine for patterns takes linear time, and a check runs under the queue's lock.
    let options = jsonschema::options().offline().with_pattern_options(PatternOptions::regex());
    options.build(&schema).map_err(|cause| refuse(&cause))
}

pub fn check(queue: &Settings, data: &Json) -> Result<()> {
    let Some(validator) = &queue.validator else { return Ok(()) };
    let refuse = |cause: String| {
        Error::invalid("data", format!("The data does not fit the queue's schema{cause}."))
    };
    let value =
        serde_json::from_str(data.as_str()).map_err(|cause| refuse(format!(": {cause}")))?;
    validator.validate(&value).map_err(|error| {
        // Even the names of an encrypted item's fields are its content, so only the schema is quoted.
        refuse(match (queue.key_id, error.instance_path().to_string()) {
            (Some(_), _) => format!(": it breaks the rule at {}", error.schema_path()),
            (None, path) if path.is_empty() => format!(": {}", error.masked()),
            (None, path) => format!(" at {path}: {}", error.masked()),
        })
    })
}
