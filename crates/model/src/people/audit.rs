//! The audit log's entries, and how they read. An entry is never rewritten, so its words are made
//! from what it stores, and those of earlier versions read like today's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::access::Actor;
use crate::{DateTime, Json, durations};

/// Each field that switches something, with the verbs for true and for false.
const SWITCHES: [(&str, &str, &str); 4] = [
    ("enabled", "enabled", "disabled"),
    ("disabled", "disabled", "enabled"),
    ("paused", "paused", "resumed"),
    ("draining", "drained", "resumed"),
];
/// What a bulk action did.
const BULK_VERBS: [(&str, &str); 5] = [
    ("retry", "retried"),
    ("resolve", "resolved"),
    ("lock", "locked"),
    ("unlock", "unlocked"),
    ("delete", "deleted"),
];
const KILLED: &str = "killed";
/// The fields that say which thing was meant, or how many.
const TELLING: [&str; 9] =
    ["reference", "name", "file", "version", "owner", "held by", "role", "items", "added"];
/// These have no name of their own, or one that others may share.
const KNOWN_BY_ID: [&str; 3] = ["token", "agent_key", "webhook"];
const BOOKKEEPING: [&str; 3] = ["revision", "created_at", "updated_at"];
/// Their values are Muster's own words, such as `in_progress`, and not text that someone typed.
const WORDED: [&str; 11] = [
    "status",
    "kind",
    "kinds",
    "log_level",
    "state",
    "on_missed",
    "on_overlap",
    "on_lost_run",
    "item_type",
    "sort",
    "reference_match",
];
/// The fields that the console calls by another name. Only a lock's holder has `by`, and it is not
/// who made the entry.
const LABELS: [(&str, &str); 2] = [("by", "held by"), ("max_attempts", "attempts allowed")];
/// These say what an edit did, and had no value before it.
const MARKS: [&str; 2] = ["data changed", "removed"];
/// A longer value is left out of a summary.
const BRIEF_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime,
    /// With the name that they had then, which anyone can change.
    pub actor: Actor,
    /// Of a person or a service account. It never changes.
    #[serde(default)]
    pub actor_login: Option<String>,
    /// A noun and a verb, such as `queue.changed`.
    pub action: String,
    pub subject: String,
    #[schema(value_type = Value, required = false)]
    pub before: Option<Json>,
    #[schema(value_type = Value, required = false)]
    pub after: Option<Json>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// Words that an entry must all contain, in any letter case: in its action, subject or reason,
    /// its actor's name or login, or what it changed.
    pub search: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// An entry in people's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    /// Such as "User enabled".
    pub title: String,
    /// Which thing it was and how it changed, on one line. It may be empty.
    pub summary: String,
    pub changes: Vec<Change>,
}

/// A value that is absent is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub field: String,
    pub before: String,
    pub after: String,
}

type Fields = BTreeMap<String, String>;

impl AuditEntry {
    pub fn wording(&self) -> Wording {
        let (noun, verb) = self.action.split_once('.').unwrap_or((&self.action, ""));
        // A state that is a bare list is named by its action, as in `robot.publishers_changed`.
        let read =
            |state: &Option<Json>| fields(state.as_ref()?, verb.trim_end_matches("_changed"));
        let (before, after) = (read(&self.before), read(&self.after));
        let mut is_edit = before.is_some() && after.is_some();
        let (mut before, mut after) = (before.unwrap_or_default(), after.unwrap_or_default());
        if self.action == "items.changed" {
            // In place of a state from before, it stores the filter that chose the items.
            let filters = std::mem::take(&mut before).into_iter();
            after.extend(filters.map(|(field, value)| (format!("filter {field}"), value)));
            is_edit = false;
        }
        let changes = changes(&before, &after);
        let exact = exact_verb(&self.action, &changes, &after);
        let mut title = format!("{noun} {}", exact.unwrap_or(verb)).replace('_', " ");
        if let Some(first) = title.get_mut(..1) {
            first.make_ascii_uppercase();
        }

        let is_edited = |field: &str| is_edit && changes.iter().any(|one| one.field == field);
        let told = |field: &str| after.get(field).or(before.get(field));
        let kind = noun.replace('_', " ");
        let id = told("id").filter(|_| KNOWN_BY_ID.contains(&noun));
        let mut summary = Vec::from_iter(id.map(|id| format!("{kind} {id}")));
        for field in TELLING.into_iter().filter(|field| !is_edited(field)) {
            // A key that was given no name is called "Agent key".
            let is_news = |value: &&String| {
                **value != self.subject && !(id.is_some() && value.eq_ignore_ascii_case(&kind))
            };
            let value = told(field).filter(is_news);
            summary.extend(value.map(|value| format!("{field}: {value}")));
        }
        if is_edit && !is_switch(&changes) {
            // A lock's start is the time of the entry itself.
            let telling = changes.iter().filter(|change| !change.field.ends_with("since"));
            summary.extend(telling.filter_map(Change::briefly));
        }
        Wording { title, summary: summary.join(" · "), changes }
    }

    /// Whether it has all the `words`, which are in lower case.
    pub fn has_all(&self, words: &[String]) -> bool {
        let Wording { title, summary, changes } = self.wording();
        let own = [&title, &summary, &self.action, &self.subject, &self.actor.name];
        let values = changes.iter().flat_map(|change| [&change.before, &change.after]);
        let texts = own.into_iter().chain(&self.actor_login).chain(&self.reason).chain(values);
        let text = Vec::from_iter(texts.map(|text| text.to_lowercase())).join("\n");
        words.iter().all(|word| text.contains(word))
    }

    /// Whether each entry that has this lower-case word also stores it as it is, so that the
    /// database can pass over the others. The short words of a wording, such as "yes", "none" or
    /// "90 min", and its verbs and punctuation, are not stored.
    pub fn stores_as_it_is(word: &str) -> bool {
        let switches = SWITCHES.iter().flat_map(|(_, on, off)| [*on, *off]);
        let own = BULK_VERBS.iter().chain(&LABELS).map(|(_, words)| *words);
        let mut added = switches.chain(own).chain([KILLED, "filter"]);
        word.len() > "none".len()
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./@".contains(&byte))
            && !added.any(|added| added.contains(word))
    }
}

impl Change {
    fn briefly(&self) -> Option<String> {
        let Self { field, before, after } = self;
        if MARKS.contains(&field.as_str()) {
            return (after == "yes").then(|| field.clone());
        }
        let [before, after] =
            [before, after].map(|it| if it.is_empty() { "none" } else { it.as_str() });
        Some(match before.chars().count().max(after.chars().count()) {
            ..=BRIEF_CHARS => format!("{field}: {before} → {after}"),
            _ => field.clone(),
        })
    }
}

/// The verb, where the stored one says too little.
fn exact_verb(action: &str, changes: &[Change], after: &Fields) -> Option<&'static str> {
    let is = |field: &str, value: &str| after.get(field).is_some_and(|stored| stored == value);
    match action {
        "run.stopped" => is("kill", "yes").then_some(KILLED),
        "items.changed" => {
            BULK_VERBS.iter().find(|(step, _)| is("action", step)).map(|(_, verb)| *verb)
        }
        _ if action.ends_with(".changed") && is_switch(changes) => {
            let (field, on, off) =
                SWITCHES.iter().find(|(field, ..)| *field == changes[0].field)?;
            Some(if is(field, "yes") { *on } else { *off })
        }
        _ => None,
    }
}

fn is_switch(changes: &[Change]) -> bool {
    matches!(changes, [only] if SWITCHES.iter().any(|(field, ..)| *field == only.field))
}

fn changes(before: &Fields, after: &Fields) -> Vec<Change> {
    let change = |field: &String| {
        let [before, after] =
            [before, after].map(|side| side.get(field).cloned().unwrap_or_default());
        (before != after).then(|| Change { field: field.clone(), before, after })
    };
    BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(change).collect()
}

/// The labels and values of a state. Those of an object inside it count as its own.
fn fields(state: &Json, name_if_bare: &str) -> Option<Fields> {
    let members = match serde_json::from_str(state.as_str()).ok()? {
        Value::Null => return None,
        Value::Object(members) => Vec::from_iter(members),
        other => vec![(name_if_bare.to_owned(), other)],
    };
    let mut fields = Fields::new();
    for (name, value) in members {
        match value {
            _ if BOOKKEEPING.contains(&name.as_str()) => {}
            Value::Object(inner) if !is_someone(&inner) => fields
                .extend(inner.iter().map(|(part, value)| field(&format!("{name}_{part}"), value))),
            value => fields.extend([field(&name, &value)]),
        }
    }
    fields.retain(|_, value| !value.is_empty());
    Some(fields)
}

fn field(name: &str, value: &Value) -> (String, String) {
    let (name, mut text) = match (name.strip_suffix("_ms"), value.as_i64()) {
        (Some(name), Some(ms)) => (name, durations::exactly(ms)),
        (short, _) => (short.unwrap_or(name), text_of(value)),
    };
    if WORDED.contains(&name) {
        text = text.replace('_', " ");
    }
    let label = LABELS.iter().find(|(stored, _)| *stored == name).map_or(name, |(_, label)| label);
    (label.replace('_', " "), text)
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::String(text) => match text.parse::<DateTime>() {
            Ok(time) => time.format("%F %T UTC").to_string(),
            Err(_) => text.clone(),
        },
        Value::Array(values) => Vec::from_iter(values.iter().map(text_of)).join(", "),
        Value::Object(someone) if is_someone(someone) => text_of(&someone["name"]),
        other => other.to_string(),
    }
}

/// An actor or a grantee.
fn is_someone(object: &serde_json::Map<String, Value>) -> bool {
    object.contains_key("kind") && object.contains_key("name")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry(action: &str, before: Value, after: Value) -> AuditEntry {
        AuditEntry {
            id: 1,
            at: DateTime::default(),
            actor: Actor::system("Muster"),
            actor_login: None,
            action: action.into(),
            subject: "it".into(),
            before: Json::from_value(&before).ok(),
            after: Json::from_value(&after).ok(),
            reason: None,
        }
    }

    #[test]
    fn entries_say_what_was_done() {
        let (on, off) = (json!({ "disabled": false }), json!({ "disabled": true, "revision": 2 }));
        let item = |status| json!({ "reference": "INV-1", "status": status, "tags": [] });
        let queue = |ms: i64, paused| json!({ "name": "it", "retention_ms": ms, "paused": paused });
        for (action, before, after, title, summary) in [
            ("user.changed", off.clone(), on.clone(), "User enabled", ""),
            ("service_account.changed", on, off, "Service account disabled", ""),
            ("run.stopped", json!(null), json!({ "kill": true }), "Run killed", ""),
            ("run.stopped", json!(null), json!({ "kill": false }), "Run stopped", ""),
            ("queue.changed", queue(1, true), queue(1, false), "Queue resumed", ""),
            (
                "queue.changed",
                queue(86_400_000, true),
                queue(60_000, false),
                "Queue changed",
                "paused: yes → no · retention: 1 d → 1 min",
            ),
            ("item.deleted", item("failed"), json!(null), "Item deleted", "reference: INV-1"),
            (
                "item.resolved",
                item("in_progress"),
                item("failed"),
                "Item resolved",
                "reference: INV-1 · status: in progress → failed",
            ),
            (
                "items.changed",
                json!({ "status": ["failed"] }),
                json!({ "action": "delete", "items": 12, "status": null }),
                "Items deleted",
                "items: 12",
            ),
            (
                "robot.publishers_changed",
                json!([]),
                json!([{ "kind": "user", "name": "kim" }]),
                "Robot publishers changed",
                "publishers: none → kim",
            ),
            (
                "schedule.changed",
                json!({ "on_missed": "run_once", "on_overlap": "skip" }),
                json!({ "on_missed": "skip", "on_overlap": "run_once" }),
                "Schedule changed",
                "on missed: run once → skip · on overlap: skip → run once",
            ),
            (
                "item.edited",
                json!({ "max_attempts": 1 }),
                json!({ "max_attempts": 2 }),
                "Item edited",
                "attempts allowed: 1 → 2",
            ),
            (
                "item.edited",
                json!({}),
                json!({ "data_changed": true }),
                "Item edited",
                "data changed",
            ),
            (
                "agent_key.created",
                json!(null),
                json!({ "id": 52, "name": "Agent key" }),
                "Agent key created",
                "agent key 52",
            ),
            ("token.revoked", json!({ "id": 7 }), json!(null), "Token revoked", "token 7"),
        ] {
            let entry = entry(action, before, after);
            let wording = entry.wording();
            assert_eq!((&*wording.title, &*wording.summary), (title, summary));

            let stored = serde_json::to_string(&entry).unwrap().to_lowercase();
            for word in format!("{title} {summary}").to_lowercase().split_whitespace() {
                assert!(entry.has_all(&[word.to_owned()]), "{word}");
                assert!(!AuditEntry::stores_as_it_is(word) || stored.contains(word), "{word}");
            }
        }
    }
}
