//! Certificate validity periods, and reloading certificates and tokens on SIGHUP.

use std::{assert_matches, fs};

use streetgrid::client::{Client, ClientError, Connection};
use streetgrid::server::{Config, StartError, Tls, TlsError, serve};
use tokio::net::TcpListener;
use tonic::Code;
use tonic::transport::Certificate;

use crate::harness::BidiStream;
use crate::support::cases::text_case;
use crate::support::certificates::Certificates;
use crate::support::process::{Server, wait_until};

const EXPIRY_METRIC: &str = "tls_certificate_expiry_timestamp_seconds";
const YEAR_2100_TIMESTAMP: f64 = 4_102_444_800.0;
const YEAR_3000_TIMESTAMP: f64 = 32_503_680_000.0;

/// A TLS server whose initial tokens are `first` and `second`.
struct Fixture {
    certificates: Certificates,
    server: Server,
}

impl Fixture {
    fn start() -> Self {
        let certificates = Certificates::issue();
        fs::write(certificates.path("tokens"), "ann first\nbob second\n").unwrap();
        let server = Server::start(&[
            "--tls-cert",
            &certificates.path("server.pem"),
            "--tls-key",
            &certificates.path("server.key"),
            "--token-file",
            &certificates.path("tokens"),
        ]);
        Self {
            certificates,
            server,
        }
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.certificates.path(name), content).unwrap();
    }

    fn install_certificate(&self, source: &Certificates) {
        for name in ["server.pem", "server.key"] {
            self.write_file(name, source.read(name));
        }
    }

    /// Sends SIGHUP, waits for the certificate reload and the token reload, and returns how many of
    /// the two failed.
    fn reload(&self) -> usize {
        self.server.send_signal("HUP");
        wait_until("both reloads to be logged", || {
            let log = self.server.read_log();
            let failure_count = log.matches("reload failed").count();
            let success_count = log.matches("reload succeeded").count();
            (failure_count + success_count == 2).then_some(failure_count)
        })
    }

    async fn connect(&self, trusted: &Certificates, token: &str) -> Result<Client, ClientError> {
        let mut connection = Connection::new(format!("https://{}", self.server.address));
        connection.ca = Some(Certificate::from_pem(trusted.read("ca.pem")));
        connection.token = token.parse().ok();
        connection.connect().await
    }

    async fn open_stream(&self, token: &str) -> tonic::Result<BidiStream> {
        BidiStream::open(&mut self.connect(&self.certificates, token).await.unwrap()).await
    }
}

async fn start_with_certificate(certificates: Certificates) -> Result<(), StartError> {
    let mut config = Config::default();
    config.credentials.tls = Some(Tls {
        certificate: certificates.read("server.pem"),
        key: certificates.read("server.key"),
        client_ca: None,
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    serve(listener, config, async {}).await
}

#[tokio::test]
async fn start_rejects_expired_certificate() {
    let result = start_with_certificate(Certificates::issue_for_years(2000..2001)).await;
    assert_matches!(result, Err(StartError::Tls(TlsError::Expired { .. })));
}

#[tokio::test]
async fn start_rejects_certificate_that_is_not_yet_valid() {
    let result = start_with_certificate(Certificates::issue_for_years(2999..3000)).await;
    assert_matches!(result, Err(StartError::Tls(TlsError::NotYetValid { .. })));
}

#[tokio::test]
async fn reload_replaces_certificate() {
    let fixture = Fixture::start();
    let replacement = Certificates::issue();
    fixture.install_certificate(&replacement);
    assert_eq!(fixture.reload(), 0);

    fixture.connect(&replacement, "first").await.unwrap();
    let result = fixture.connect(&fixture.certificates, "first").await;
    assert_matches!(result, Err(ClientError::UnknownIssuer { .. }));
}

#[tokio::test]
async fn reload_rejects_certificate_outside_its_validity_period() {
    for years in [2000..2001, 2999..3000] {
        let fixture = Fixture::start();
        fixture.install_certificate(&Certificates::issue_for_years(years));
        assert_eq!(fixture.reload(), 1);
        fixture.open_stream("first").await.unwrap();
    }
}

#[test]
fn expiry_metric_follows_the_certificate_in_use() {
    let fixture = Fixture::start();
    assert_eq!(
        fixture.server.scrape_metric(EXPIRY_METRIC),
        YEAR_3000_TIMESTAMP
    );
    fixture.install_certificate(&Certificates::issue_for_years(2000..2100));
    fixture.reload();
    assert_eq!(
        fixture.server.scrape_metric(EXPIRY_METRIC),
        YEAR_2100_TIMESTAMP
    );
}

#[tokio::test]
async fn reload_ends_only_the_streams_of_a_revoked_token() {
    let fixture = Fixture::start();
    let mut revoked = fixture.open_stream("first").await.unwrap();
    let mut retained = fixture.open_stream("second").await.unwrap();
    fixture.write_file("tokens", "renamed second\n");
    assert_eq!(fixture.reload(), 0);

    let status = revoked.receive().await.unwrap_err();
    assert_eq!(status.code(), Code::Unauthenticated);
    assert_eq!(
        retained
            .send_and_receive(vec![text_case("[[1]]")])
            .await
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn invalid_certificate_does_not_block_a_token_change() {
    let mismatched_key = Certificates::issue().read("server.key");
    for key in [Some(mismatched_key), None] {
        let fixture = Fixture::start();
        match key {
            Some(key) => fixture.write_file("server.key", key),
            None => fs::remove_file(fixture.certificates.path("server.key")).unwrap(),
        }
        fixture.write_file("tokens", "third");
        assert_eq!(fixture.reload(), 1);

        fixture.open_stream("third").await.unwrap();
        let status = fixture.open_stream("first").await.unwrap_err();
        assert_eq!(status.code(), Code::Unauthenticated);
    }
}

#[tokio::test]
async fn invalid_token_file_does_not_block_a_certificate_change() {
    let fixture = Fixture::start();
    let replacement = Certificates::issue();
    fixture.install_certificate(&replacement);
    fixture.write_file("tokens", "");
    assert_eq!(fixture.reload(), 1);

    let mut client = fixture.connect(&replacement, "first").await.unwrap();
    BidiStream::open(&mut client).await.unwrap();
}
