//! JWE in compact form (RFC 7516): A256GCM, with the key used directly or wrapped by RSA-OAEP-256.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::rsa::{
    OAEP_SHA256_MGF1SHA256, OaepPrivateDecryptingKey, OaepPublicEncryptingKey, PrivateDecryptingKey,
};
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;

pub(super) struct Key {
    /// The protected header, encoded.
    header: String,
    secret: Secret,
}

enum Secret {
    Direct(Box<LessSafeKey>),
    Wrapping(OaepPublicEncryptingKey, OaepPrivateDecryptingKey),
}

fn aes(bytes: &[u8]) -> Option<LessSafeKey> {
    UnboundKey::new(&AES_256_GCM, bytes).ok().map(LessSafeKey::new)
}

impl Key {
    /// None unless it is 32 bytes.
    pub fn aes(id: &str, bytes: &[u8]) -> Option<Self> {
        Some(Self::new(id, "dir", Secret::Direct(Box::new(aes(bytes)?))))
    }

    /// None unless it is an RSA key of 2,048 to 4,096 bits. A longer one would make a large
    /// claim hold its queue for minutes.
    pub fn rsa(id: &str, pkcs8: &[u8]) -> Option<Self> {
        let private = PrivateDecryptingKey::from_pkcs8(pkcs8)
            .ok()
            .filter(|key| key.key_size_bits() <= 4096)?;
        let public = OaepPublicEncryptingKey::new(private.public_key()).ok()?;
        Some(Self::new(
            id,
            "RSA-OAEP-256",
            Secret::Wrapping(public, OaepPrivateDecryptingKey::new(private).ok()?),
        ))
    }

    fn new(id: &str, algorithm: &str, secret: Secret) -> Self {
        let header = serde_json::json!({ "alg": algorithm, "enc": "A256GCM", "kid": id });
        Self { header: BASE64.encode(header.to_string()), secret }
    }

    pub fn seal(&self, plaintext: &[u8]) -> Option<String> {
        let (one_use, mut wrapped);
        let (key, wrapped): (_, &[u8]) = match &self.secret {
            Secret::Direct(key) => (&**key, &[]),
            Secret::Wrapping(public, _) => {
                let bytes: [u8; 32] = rand::random();
                (one_use, wrapped) = (aes(&bytes)?, vec![0; public.ciphertext_size()]);
                (
                    &one_use,
                    public.encrypt(&OAEP_SHA256_MGF1SHA256, &bytes, &mut wrapped, None).ok()?,
                )
            }
        };
        let nonce: [u8; NONCE_LEN] = rand::random();
        let mut text = plaintext.to_vec();
        let tag = key
            .seal_in_place_separate_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(&self.header),
                &mut text,
            )
            .ok()?;
        let mut sealed = self.header.clone();
        for part in [wrapped, &nonce, &text, tag.as_ref()] {
            sealed.push('.');
            BASE64.encode_string(part, &mut sealed);
        }
        Some(sealed)
    }

    /// None if it was changed, or sealed under another key. Its header is never obeyed: this key
    /// has one algorithm.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut parts = sealed.splitn(5, |&byte| byte == b'.');
        let header = parts.next()?;
        let mut next = || BASE64.decode(parts.next()?).ok();
        let (wrapped, nonce, text, tag) = (next()?, next()?, next()?, next()?);
        let one_use;
        let key = match &self.secret {
            Secret::Direct(key) => Some(&**key).filter(|_| wrapped.is_empty())?,
            Secret::Wrapping(_, private) => {
                let mut bytes = vec![0; private.min_output_size()];
                one_use = aes(private
                    .decrypt(&OAEP_SHA256_MGF1SHA256, &wrapped, &mut bytes, None)
                    .ok()?)?;
                &one_use
            }
        };
        let mut plaintext = vec![0; text.len()];
        let nonce = Nonce::try_assume_unique_for_key(&nonce).ok()?;
        key.open_separate_gather(nonce, Aad::from(header), &text, &tag, &mut plaintext).ok()?;
        Some(plaintext)
    }
}
