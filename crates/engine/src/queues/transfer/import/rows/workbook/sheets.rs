//! Which of a workbook's sheets to import.

use calamine::{Sheet, SheetVisible};
use muster_model::Result;

use crate::queues::transfer::import::refusals::{undecided, unreadable};

pub fn is_named(name: &str, wanted: &str) -> bool {
    name.trim().to_lowercase() == wanted.trim().to_lowercase()
}

/// The place of the one that is `wanted`, or else of the only visible one that has content.
pub fn choose(
    sheets: &[Sheet],
    wanted: Option<&str>,
    mut has_content: impl FnMut(&str) -> Result<bool>,
) -> Result<usize> {
    if let Some(index) =
        wanted.and_then(|it| sheets.iter().position(|sheet| is_named(&sheet.name, it)))
    {
        return Ok(index);
    }
    let mut filled = Vec::new();
    for (index, sheet) in sheets.iter().enumerate() {
        let is_shown =
            sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet;
        if is_shown && has_content(&sheet.name)? {
            filled.push(index);
        }
    }
    match (wanted, &filled[..]) {
        (None, [only]) => Ok(*only),
        (_, []) => Err(unreadable("The workbook is empty.")),
        _ => {
            let names = Vec::from_iter(filled.iter().map(|&index| sheets[index].name.as_str()));
            Err(undecided(
                "sheet",
                format!("Set `sheet` to the one to import: {}.", names.join(", ")),
            ))
        }
    }
}
