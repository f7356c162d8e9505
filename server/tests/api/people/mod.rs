#[cfg(feature = "console")]
mod browser;
#[cfg(feature = "console")]
mod hosting;
mod members;
#[cfg(feature = "console")]
mod rights;
mod signing_in;
mod tokens;

use std::io::{Cursor, Write};

use muster_model::people::Password;

const PASSWORD: &str = "correct horse";

fn password(text: &str) -> Password {
    Password(text.to_owned())
}

fn package(robot: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("robot.toml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(zip, "name = '{robot}'\nversion = '1'\ncommand = ['true']").unwrap();
    zip.finish().unwrap().into_inner()
}
