//! TLS, verified unless the operator says otherwise.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use netsluice_api::{ErrorCode, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

#[allow(deprecated, reason = "SSH uses ring already, and it builds with a C compiler alone")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| Arc::new(rustls::crypto::ring::default_provider()));

static SYSTEM: LazyLock<Arc<Trust>> =
    LazyLock::new(|| Trust::new(rustls_native_certs::load_native_certs().certs));

/// What a server's certificate is checked against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verify {
    SystemRoots,
    CaFile(PathBuf),
    Nothing,
}

#[derive(Debug)]
struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

/// Without trust it accepts any certificate.
#[derive(Debug)]
struct Verifier(Option<Arc<Trust>>);

pub struct Tls {
    connector: TlsConnector,
    name: ServerName<'static>,
    label: String,
}

impl Tls {
    /// `label` is what errors call the server.
    pub fn new(label: &str, host: &str, verify: &Verify) -> Result<Self> {
        let label = label.to_owned();
        let unusable =
            |cause: String| ErrorCode::InventoryError.error(format!("TLS to {label}: {cause}"));
        let trust = match verify {
            Verify::Nothing => None,
            Verify::SystemRoots => Some(SYSTEM.clone()),
            Verify::CaFile(path) => {
                let about = |fault: String| unusable(format!("{} {fault}", path.display()));
                let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
                    .and_then(Iterator::collect)
                    .map_err(|cause| about(format!("cannot be read: {cause}")))?;
                if certificates.is_empty() {
                    return Err(about("holds no PEM certificate".to_owned()));
                }
                Some(Trust::new(certificates))
            }
        };
        let config = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .map_err(|cause| unusable(cause.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier(trust)))
            .with_no_client_auth();
        let name =
            ServerName::try_from(host.to_owned()).map_err(|cause| unusable(cause.to_string()))?;
        Ok(Self { connector: Arc::new(config).into(), name, label })
    }

    pub async fn secure<S: AsyncRead + AsyncWrite + Unpin>(
        self,
        stream: S,
    ) -> Result<TlsStream<S>> {
        let cause = match self.connector.connect(self.name, stream).await {
            Ok(stream) => return Ok(stream),
            Err(cause) => cause,
        };
        let message = format!("TLS to {} failed: {cause}", self.label);
        Err(match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => ErrorCode::ProtocolError
                .error(message)
                .with_hint("Ask the operator to name a CA file that vouches for this server."),
            Some(_) => ErrorCode::ProtocolError.error(message),
            None => ErrorCode::DeviceUnreachable.error(message),
        })
    }
}

impl Trust {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Arc<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Arc::new(Self { certificates, roots })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trust) = &self.0 else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(own)?;
        let algorithms = PROVIDER.signature_verification_algorithms.all;
        let roots = &trust.roots;
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            roots,
            intermediates,
            now,
            algorithms,
        ) {
            // A self-signed certificate often calls itself a CA, which a server's may not. That is
            // noticed after its dates, and does not matter if the very certificate is trusted.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if trust.certificates.contains(own) => {}
            chain => chain?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.if_verifying(|| {
            verify_tls12_signature(
                message,
                certificate,
                signed,
                &PROVIDER.signature_verification_algorithms,
            )
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.if_verifying(|| {
            verify_tls13_signature(
                message,
                certificate,
                signed,
                &PROVIDER.signature_verification_algorithms,
            )
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

impl Verifier {
    /// A signature by an unverified key proves nothing, and old devices' short keys would fail it.
    fn if_verifying(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, rustls::Error>,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.0.is_some() { verify() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}
