//! What a gateway proves itself with.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use wtransport::tls::rustls::pki_types::pem::{self, PemObject};
use wtransport::tls::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use wtransport::tls::rustls::{self, crypto, version};
use wtransport::tls::self_signed::time::OffsetDateTime;
use wtransport::{Identity, tls};
use x509_parser::time::ASN1Time;

use crate::WebError;

/// A self-signed certificate is dated back by this much, for a player whose clock is behind.
const DATED_BACK: Duration = Duration::from_secs(24 * 60 * 60);

/// Browsers take none that is valid for longer.
const SELF_SIGNED_DAYS: u32 = 14;

/// A TLS certificate with its private key.
#[derive(Clone)]
pub struct Certificate {
    pub(super) tls: rustls::ServerConfig,
    hash: [u8; 32],
}

impl Certificate {
    /// A new one that needs no set-up, and lasts 13 days. A browser takes it only if it is given its
    /// [`hash`](Self::hash), which a page in development fetches by itself.
    pub fn self_signed() -> Result<Self, WebError> {
        let identity = Identity::self_signed_builder()
            .subject_alt_names(["localhost"])
            .not_before(OffsetDateTime::now_utc() - DATED_BACK)
            .validity_days(SELF_SIGNED_DAYS)
            .build()
            .map_err(unusable)?;
        let chain = identity.certificate_chain().as_slice().iter();
        let key = PrivatePkcs8KeyDer::from(identity.private_key().secret_der().to_vec());
        Self::new(chain.map(|it| it.der().to_vec().into()).collect(), key.into())
    }

    /// Reads the PEM files that a certificate authority's client writes: the chain with the server's
    /// own certificate first, such as `fullchain.pem`, and the key, such as `privkey.pem`. One that has
    /// expired is refused.
    pub fn from_pem_files(
        chain: impl AsRef<Path>,
        key: impl AsRef<Path>,
    ) -> Result<Self, WebError> {
        let certificates: Vec<_> = read_pem(chain.as_ref(), "certificate", |text| {
            let first = CertificateDer::from_pem_slice(text);
            std::iter::once(first).chain(CertificateDer::pem_slice_iter(text).skip(1)).collect()
        })?;
        check_date(chain.as_ref(), &certificates[0])?;
        let key = read_pem(key.as_ref(), "unencrypted private key", PrivateKeyDer::from_pem_slice)?;
        Self::new(certificates, key)
    }

    /// The SHA-256 hash of the server's own certificate, for `Ticket::certificate_hash`.
    pub fn hash(&self) -> [u8; 32] {
        self.hash
    }

    /// `chain` is not empty.
    fn new(
        chain: Vec<CertificateDer<'static>>,
        key: PrivateKeyDer<'static>,
    ) -> Result<Self, WebError> {
        let hash =
            *tls::Certificate::from_der(chain[0].to_vec()).map_err(unusable)?.hash().as_ref();
        // `wtransport` would panic on a key that does not fit.
        #[allow(
            deprecated,
            reason = "the other provider needs a C build, and `wtransport` uses this one"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&version::TLS13])
            .map_err(unusable)?;
        let mut tls =
            builder.with_no_client_auth().with_single_cert(chain, key).map_err(|error| {
                unusable(format_args!(
                    "{error}: the key must be that of the chain's first certificate, which must be X.509 version 3"
                ))
            })?;
        tls.alpn_protocols = vec![tls::WEBTRANSPORT_ALPN.to_vec()];
        Ok(Self { tls, hash })
    }
}

fn read_pem<T>(
    path: &Path,
    what: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, pem::Error>,
) -> Result<T, WebError> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| unusable(format_args!("{name}: {error}")))?;
    parse(encoding_rs::UTF_8.decode(&bytes).0.as_bytes()).map_err(|error| {
        let cause = match error {
            pem::Error::MissingSectionEnd { .. } => "it is cut short".to_owned(),
            error => error.to_string(),
        };
        unusable(format_args!("{name} holds no {what} in the PEM format ({cause})"))
    })
}

/// Browsers would refuse an expired one, and tell nobody why.
fn check_date(path: &Path, certificate: &[u8]) -> Result<(), WebError> {
    let name = path.display();
    let (_, certificate) = x509_parser::parse_x509_certificate(certificate)
        .map_err(|error| unusable(format_args!("{name} is damaged ({error})")))?;
    let end = certificate.validity().not_after;
    if end < ASN1Time::now() {
        return Err(unusable(format_args!("{name} expired on {end}: renew it")));
    }
    Ok(())
}

fn unusable(reason: impl fmt::Display) -> WebError {
    WebError::Certificate { reason: reason.to_string() }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate").field("hash", &self.hash).finish_non_exhaustive()
    }
}
