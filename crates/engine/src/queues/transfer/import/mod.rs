//! A file becomes items in one way, and each step knows only the one before it:
//!
//! 1. `rows` reads a file of any format into rows of cells.
//! 2. `table` finds the header, and the rows under it that may be no items, such as totals.
//! 3. `items` makes an item of each remaining row.
//! 4. `adding` puts those into the queue, or says what that would do.
//!
//! A row is passed over only on evidence, and is then listed. Where two readings fit, the file is
//! refused, with the option that settles it between backticks.

mod adding;
mod evidence;
mod history;
mod items;
mod numbers;
mod refusals;
mod report;
mod rows;
mod table;
