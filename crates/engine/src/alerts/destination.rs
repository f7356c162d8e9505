//! Where a webhook may lead. A workspace's admin must not reach the server's own network by it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use muster_model::{Error, Result, check, limits};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const PRIVATE: &str = "This address is private, and the server's settings do not allow private \
                       webhooks (--allow-private-webhooks).";

/// What can be checked without asking anyone. A name is checked again by [`PublicOnly`].
pub(super) fn parse(url: &str, allow_private: bool) -> Result<Url> {
    check::filled("url", url.trim(), limits::NOTE_CHARS)?;
    let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| Error::invalid("url", "Give an address that starts with https://."))?;
    let public = match url.host() {
        Some(Host::Ipv4(address)) => is_public(address.into()),
        Some(Host::Ipv6(address)) => is_public(address.into()),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() != Some("localhost")
        }
        None => false,
    };
    if public || allow_private { Ok(url) } else { Err(Error::invalid("url", PRIVATE)) }
}

/// Checks the very addresses that the connection then uses, so a name cannot change in between.
pub(super) struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !found.iter().all(|address| is_public(address.ip())) {
                return Err(PRIVATE.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        IpAddr::V4(address) => {
            // "This network", carriers' shared space, protocol use, benchmarks, multicast and above.
            let special = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(special || address.is_private() || address.is_loopback() || address.is_link_local())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address, and Teredo hides one.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// Nothing here opens a connection.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_addresses_are_refused_however_they_are_spelt() {
        let private = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 \
                       100.64.0.1 224.0.0.1 localhost app.LOCALHOST. [::1] [::] [fe80::1] [fd00::1] \
                       [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::]";
        for host in private.split_whitespace() {
            let url = format!("http://{host}/hook");
            assert_eq!(parse(&url, false).unwrap_err().detail, PRIVATE, "{host}");
            assert!(parse(&url, true).is_ok(), "{host}");
        }
        for host in ["hooks.example.com", "172.32.0.1", "[2a00::1]"] {
            assert!(parse(&format!("https://{host}/"), false).is_ok(), "{host}");
        }
        assert!(parse("ftp://example.com/", true).is_err());
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_a_private_address_is_refused() {
        let refusal = PublicOnly.resolve("localhost".parse().unwrap()).await.err().unwrap();
        assert_eq!(refusal.to_string(), PRIVATE);
    }
}
