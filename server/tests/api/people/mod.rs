#[cfg(feature = "console")]
mod browser;
#[cfg(feature = "console")]
mod hosting;
mod members;
#[cfg(feature = "console")]
mod rights;
mod signing_in;
mod tokens;

use muster_model::people::Password;

const PASSWORD: &str = "correct horse";

fn password(text: &str) -> Password {
    Password(text.to_owned())
}
