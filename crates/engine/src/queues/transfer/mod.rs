//! Files in and out: `read` turns a file into rows, `import` adds them, and `export` writes a list.

mod export;
mod import;
mod json;
mod read;
mod record;
mod table;
mod text;
mod times;
mod xlsx;
