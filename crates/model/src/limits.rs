//! Every stated limit on input. `docs/api.md` lists them for users.

const MIB: usize = 1024 * 1024;

/// Of an item's data, and separately of its output.
pub const DATA_BYTES: usize = MIB;
pub const NESTING: usize = 64;
pub const CALL_ITEMS: usize = 10_000;
pub const CALL_BYTES: usize = 32 * MIB;
/// Of a request that holds no list of items.
pub const REQUEST_BYTES: usize = 8 * MIB;
pub const FILE_BYTES: usize = 50 * MIB;
pub const IMPORT_BYTES: usize = 1024 * MIB;
pub const FILES_PER_ITEM: usize = 100;
pub const PAGE_ITEMS: usize = 1_000;
pub const SCHEMA_BYTES: usize = 64 * 1024;
pub const SECRET_BYTES: usize = 64 * 1024;
pub const TAGS: usize = 32;
pub const ATTEMPTS: i32 = 10_000;
pub const SEATS: i32 = 10_000;
/// A hundred years.
pub const DURATION_MS: i64 = 100 * 365 * 24 * 60 * 60 * 1000;

pub const NAME_CHARS: usize = 100;
pub const TAG_CHARS: usize = 100;
/// Of references, lock names, owner strings, file names and request keys.
pub const KEY_CHARS: usize = 255;
/// Of progress notes, reasons and descriptions.
pub const NOTE_CHARS: usize = 2_000;
/// Of a failure's message. A longer one is cut, since a refusal would lose the result with it.
pub const MESSAGE_CHARS: usize = 10_000;
