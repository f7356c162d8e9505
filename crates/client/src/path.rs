//! Paths under `/api/v1`, in which a name stays one segment whatever it contains.

use muster_model::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Makes a [`Path`] of anything that can be displayed: `path!["items", id, "complete"]`.
#[macro_export]
macro_rules! path {
    ($($segment:expr),+ $(,)?) => {
        $crate::Path(vec![$($segment.to_string()),+])
    };
}

/// The segments, not yet encoded.
#[derive(Clone, Debug)]
pub struct Path(pub Vec<String>);

impl Path {
    pub(crate) fn encoded(&self) -> Result<String> {
        let encode = |segment: &String| match segment.as_str() {
            // Each of these would lead to another route, encoded or not.
            "" | "." | ".." => Err(Error::invalid("name", format!("“{segment}” is not a name."))),
            _ => Ok(format!("/{}", utf8_percent_encode(segment, RESERVED))),
        };
        self.0.iter().map(encode).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_one_segment() {
        let encoded = path!["queues", "a/b ?#%é", 7].encoded().unwrap();
        assert_eq!(encoded, "/queues/a%2Fb%20%3F%23%25%C3%A9/7");
        for leads_elsewhere in ["", ".", ".."] {
            assert!(path!["queues", leads_elsewhere].encoded().is_err());
        }
    }
}
