//! Tables for people, and JSON or single fields for scripts. Only results go to standard output.

use std::fmt::Display;
use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::Result;
use comfy_table::{ContentArrangement, Table, presets};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use muster_model::{DateTime, Error, Json};
use serde::Serialize;

const CELL_CHARS: usize = 80;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print one field of each result, such as `id` or `data.lines.0.price`; text has no quotes
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "json")]
    field: Option<String>,
}

/// Something that a table shows.
pub trait Row {
    const COLUMNS: &[&str];

    fn cells(&self) -> Vec<String>;
}

impl Output {
    pub fn is_for_scripts(&self) -> bool {
        self.json || self.field.is_some()
    }

    pub fn rows<T: Row + Serialize>(&self, rows: &[T]) -> Result<()> {
        if self.is_for_scripts() {
            return self.many(rows);
        }
        if rows.is_empty() {
            eprintln!("There are none.");
            return Ok(());
        }
        let mut table = table();
        table.set_header(T::COLUMNS);
        table.add_rows(rows.iter().map(|row| row.cells().into_iter().map(|cell| short(&cell))));
        line(table.trim_fmt())
    }

    /// One JSON array, or the field of each on a line of its own.
    pub fn many(&self, values: &[impl Serialize]) -> Result<()> {
        match self.field {
            Some(_) => values.iter().try_for_each(|value| self.object(value)),
            None => line(serde_json::to_string(values)?),
        }
    }

    pub fn object(&self, value: &impl Serialize) -> Result<()> {
        let value = Json::from_value(value)?;
        match &self.field {
            Some(path) => line(unquoted(&field(value, path)?)),
            None if self.json => line(value.as_str()),
            None => {
                let fields: IndexMap<String, Json> = serde_json::from_str(value.as_str())?;
                let filled = fields.into_iter().filter(|(_, value)| !value.is_null());
                let rows = filled.map(|(name, value)| [name, printable(&unquoted(&value))]);
                line(table().add_rows(rows).trim_fmt())
            }
        }
    }

    /// The outcome of a change: the object for scripts, and for people a sentence if there is one.
    pub fn result(&self, value: &impl Serialize, done: &str) -> Result<()> {
        if self.is_for_scripts() {
            return self.object(value);
        }
        if !done.is_empty() {
            eprintln!("{}", printable(done));
        }
        Ok(())
    }

    /// The one thing that a script would want of `value`, unless it asked for something else.
    pub fn essence(&self, value: &impl Serialize, essence: impl Display) -> Result<()> {
        if self.is_for_scripts() { self.object(value) } else { line(essence) }
    }
}

/// Unlike `println!`, it does not panic when the reader has gone.
pub fn line(text: impl Display) -> Result<()> {
    Ok(writeln!(stdout(), "{text}")?)
}

pub fn unquoted(value: &Json) -> String {
    serde_json::from_str(value.as_str()).unwrap_or_else(|_| value.as_str().to_owned())
}

/// Users' text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

pub fn local_time(time: DateTime) -> String {
    time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S").to_string()
}

/// Drawn only on a terminal. Without a total it is a spinner.
pub fn progress(message: String, total_bytes: Option<u64>) -> ProgressBar {
    let (bar, template) = match total_bytes {
        Some(total) => {
            (ProgressBar::new(total), "{msg} {wide_bar} {bytes}/{total_bytes} {elapsed}")
        }
        None => (ProgressBar::no_length(), "{spinner} {msg} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are constant");
    let bar = bar.with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

fn table() -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table
}

fn short(cell: &str) -> String {
    let cell = printable(cell).replace(['\n', '\t'], " ");
    match cell.char_indices().nth(CELL_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell,
    }
}

/// Each step reads one level, so numbers stay exactly as they were written.
fn field(value: Json, path: &str) -> Result<Json, Error> {
    path.split('.').try_fold(value, |value, step| {
        let in_object = || {
            serde_json::from_str::<IndexMap<String, Json>>(value.as_str()).ok()?.swap_remove(step)
        };
        let in_array = || {
            let entries = serde_json::from_str::<Vec<Json>>(value.as_str()).ok()?;
            entries.into_iter().nth(step.parse().ok()?)
        };
        let missing = || Error::not_found(format_args!("field “{path}” in the result"));
        in_object().or_else(in_array).ok_or_else(missing)
    })
}
