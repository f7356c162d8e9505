//! Text that is valid CSV, but shows signs of having lost or merged rows.

use csv::ByteRecord;

/// Watches the records of a file in turn.
pub struct Watch {
    separator: u8,
    /// The number of cells that most of the recent rows have had, and how many more rows had it than not.
    usual: usize,
    lead: usize,
    /// If the previous row had too few cells: how many, and whether the first of them had a digit.
    short: Option<(usize, bool)>,
    /// Since the last empty line no row has had all its cells. Notes under a table are like that.
    is_after_table: bool,
}

impl Watch {
    pub fn new(separator: u8) -> Self {
        Self { separator, usual: 0, lead: 0, short: None, is_after_table: false }
    }

    /// What is odd about this record, as the rest of a sentence that begins with its row.
    pub fn check(&mut self, record: &ByteRecord) -> Option<&'static str> {
        let cells = record.len();
        if record.as_slice().is_empty() {
            (self.short, self.is_after_table) = (None, true);
            return None;
        }
        self.is_after_table &= cells < self.usual;
        let is_short = self.lead > 0 && cells < self.usual;
        let own = (cells, record[0].iter().any(u8::is_ascii_digit));
        // Two rows that are short in the same way have more likely left out an empty last cell.
        let continues =
            |above: (usize, bool)| above.0 > 1 && above.0 + cells == self.usual + 1 && above != own;
        let damage = if is_short && self.lead > 1 && self.short.is_some_and(continues) {
            Some(
                "and the row above it together have the cells of one row, so a value may hold a line break without quotes",
            )
        } else if self.lead > 0 && cells == self.usual && self.hides_rows(record) {
            Some(
                "has quotes around lines that each look like a whole row, so a stray quote may have joined several rows",
            )
        } else {
            None
        };
        self.short = (is_short && !self.is_after_table).then_some(own);
        if cells == self.usual || self.lead == 0 {
            (self.usual, self.lead) = (cells, self.lead + 1);
        } else if !is_short || self.lead == 1 {
            self.lead -= 1;
        }
        damage
    }

    /// Whether the last record had too few cells, where the rows before it agreed.
    pub fn ends_short(&self) -> bool {
        self.lead > 1 && self.short.is_some_and(|(cells, _)| cells > 1)
    }

    /// Whether each line of the record would have all its cells, were its quotes only text.
    fn hides_rows(&self, record: &ByteRecord) -> bool {
        // With two columns, one separator in the second line of an address would be enough.
        if self.usual < 3 || !record.as_slice().contains(&b'\n') {
            return false;
        }
        let text = Vec::from_iter(record).join(&self.separator);
        let cells = |line: &[u8]| line.iter().filter(|&&byte| byte == self.separator).count() + 1;
        text.split(|&byte| byte == b'\n').all(|line| cells(line) == self.usual)
    }
}
