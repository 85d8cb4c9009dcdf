//! Tokens, TLS, and the addresses that require them.

use std::assert_matches;
use std::time::Duration;

use streetgrid::client::{ClientError, Connection};
use streetgrid::server::{Config, Listener, StartError, Tls, TlsError, serve};
use streetgrid::wire::pb;
use streetgrid::wire::pb::grading_service_client::GradingServiceClient;
use tonic::Code;
use tonic::transport::Certificate;

use crate::harness::{CommandOutput, TestDirectory};
use crate::support::certificates::Certificates;
use crate::support::process::{Server, create_streetgrid_command, wait_until};

const SECRET: &str = "s3cret-t0ken";

fn start_token_server() -> Server {
    let mut command = create_streetgrid_command();
    command.args(["serve", "--log-level", "trace"]);
    Server::from_command(command.env("STREETGRID_TOKEN", SECRET))
}

fn start_tls_server(certificates: &Certificates, extra_flags: &[&str]) -> Server {
    let certificate = certificates.path("server.pem");
    let key = certificates.path("server.key");
    Server::start(
        &[
            &["--tls-cert", &certificate, "--tls-key", &key],
            extra_flags,
        ]
        .concat(),
    )
}

fn run_validate(flags: &str) -> CommandOutput {
    TestDirectory::new().run_with_stdin(&format!("validate - --retry-for 0s {flags}"), "[[1]]")
}

fn run_validate_with_token(url: &str, token_file: impl AsRef<[u8]>) -> CommandOutput {
    let directory = TestDirectory::new();
    let path = directory.write("token", token_file).path("token");
    run_validate(&format!("--server {url} --token-file {}", path.display()))
}

fn format_tls_flags(server: &Server, trusted: &Certificates) -> String {
    format!(
        "--server https://{} --ca-cert {}",
        server.address,
        trusted.path("ca.pem")
    )
}

/// Runs `serve` with a shutdown that is already requested, and returns its startup result.
async fn start_and_stop(
    address: &str,
    configure: impl FnOnce(&mut Config),
) -> Result<(), StartError> {
    let mut config = Config::default();
    config.limits.stop_notice = Duration::ZERO;
    configure(&mut config);
    serve(Listener::bind(address).await.unwrap(), config, async {}).await
}

#[test]
fn missing_or_wrong_token_is_rejected() {
    let server = start_token_server();
    run_validate(&format!("--server {}", server.url()))
        .assert_exit_code(2)
        .assert_stderr_contains("--token-file");
    run_validate_with_token(&server.url(), &SECRET[1..]).assert_exit_code(2);
    assert_eq!(
        server.scrape_metric(r#"refusals_total{cause="unauthenticated"}"#),
        2.0
    );
}

#[test]
fn token_file_may_have_a_byte_order_mark_and_crlf() {
    let server = start_token_server();
    let text = format!("\u{feff}# Comment\r\n{SECRET}\r\n");
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    run_validate_with_token(&server.url(), text).assert_exit_code(0);
    run_validate_with_token(&server.url(), utf16).assert_exit_code(0);
}

#[tokio::test]
async fn grading_service_requires_the_token() {
    let server = start_token_server();
    let mut client = GradingServiceClient::connect(server.url()).await.unwrap();
    let result = client.explain(pb::ExplainRequest::default()).await;
    assert_eq!(result.unwrap_err().code(), Code::Unauthenticated);
}

#[test]
fn health_check_needs_no_token() {
    let server = start_token_server();
    let output = TestDirectory::new().run(&format!("health --server {}", server.url()));
    assert_eq!(output.assert_exit_code(0).stdout, "SERVING\n");
}

#[test]
fn tokens_are_not_logged() {
    let server = start_token_server();
    run_validate_with_token(&server.url(), SECRET).assert_exit_code(0);
    run_validate_with_token(&server.url(), &SECRET[1..]).assert_exit_code(2);
    let log = wait_until("the failed call to be logged", || {
        Some(server.read_log()).filter(|log| log.contains("call failed"))
    });
    assert!(!log.contains(&SECRET[1..]), "{log}");
}

#[test]
fn help_does_not_show_the_token() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command("serve --help");
    let output = directory.run_command(command.env("STREETGRID_TOKEN", SECRET), "");
    assert!(!output.assert_exit_code(0).stdout.contains(SECRET));
}

#[test]
fn serve_rejects_an_empty_token() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command("serve --listen 127.0.0.1:0");
    directory
        .run_command(command.env("STREETGRID_TOKEN", ""), "")
        .assert_exit_code(2)
        .assert_stderr_contains("STREETGRID_TOKEN");
}

#[test]
fn client_accepts_a_certificate_from_its_ca() {
    let certificates = Certificates::issue();
    let server = start_tls_server(&certificates, &[]);
    run_validate(&format_tls_flags(&server, &certificates)).assert_exit_code(0);
}

#[test]
fn client_rejects_a_certificate_from_another_ca() {
    let server = start_tls_server(&Certificates::issue(), &[]);
    run_validate(&format_tls_flags(&server, &Certificates::issue()))
        .assert_exit_code(2)
        .assert_stderr_contains("--ca-cert");
    server.wait_for_metric(r#"refusals_total{cause="handshake"}"#, 1.0);
}

#[test]
fn server_name_flag_overrides_the_host() {
    let certificates = Certificates::issue();
    let server = start_tls_server(&certificates, &[]);
    let flags = format_tls_flags(&server, &certificates).replace("127.0.0.1", "localhost");
    run_validate(&flags).assert_exit_code(2);
    run_validate(&format!("{flags} --server-name 127.0.0.1")).assert_exit_code(0);
}

#[test]
fn cleartext_call_to_a_tls_server_suggests_https() {
    let server = start_tls_server(&Certificates::issue(), &[]);
    run_validate(&format!("--server {}", server.url()))
        .assert_exit_code(2)
        .assert_stderr_contains("begin the address with https://");
}

#[tokio::test]
async fn unusable_ca_certificate_is_a_config_error() {
    let der = vec![0x30, 0x82, 1, 0];
    let pem = Certificates::issue().read("ca.pem");
    for (url, ca) in [("https://127.0.0.1:1", der), ("http://127.0.0.1:1", pem)] {
        let mut connection = Connection::new(url);
        connection.ca = Some(Certificate::from_pem(ca));
        assert_matches!(connection.connect().await, Err(ClientError::Config { .. }));
    }
}

#[test]
fn mutual_tls_requires_a_client_certificate_from_the_ca() {
    let certificates = Certificates::issue();
    let server = start_tls_server(
        &certificates,
        &["--tls-client-ca", &certificates.path("ca.pem")],
    );
    let flags = format_tls_flags(&server, &certificates);
    let format_flags_with_identity = |identity: &Certificates| {
        let certificate = identity.path("client.pem");
        let key = identity.path("client.key");
        format!("{flags} --client-cert {certificate} --client-key {key}")
    };
    run_validate(&flags).assert_exit_code(2);
    run_validate(&format_flags_with_identity(&Certificates::issue())).assert_exit_code(2);
    run_validate(&format_flags_with_identity(&certificates)).assert_exit_code(0);
    TestDirectory::new()
        .run(&format!(
            "health {}",
            format_flags_with_identity(&certificates)
        ))
        .assert_exit_code(0);
}

#[tokio::test]
async fn serve_rejects_a_key_that_does_not_match_the_certificate() {
    let certificates = Certificates::issue();
    let tls = Tls {
        certificate: certificates.read("server.pem"),
        key: certificates.read("client.key"),
        client_ca: None,
    };
    let result = start_and_stop("127.0.0.1:0", |config| config.credentials.tls = Some(tls)).await;
    assert_matches!(result, Err(StartError::Tls(TlsError::Rejected(_))));
}

#[tokio::test]
async fn public_address_requires_authentication_unless_allowed() {
    let result = start_and_stop(":0", |_| ()).await;
    assert_matches!(result, Err(StartError::AuthenticationRequired(_)));
    start_and_stop(":0", |config| config.allow_anonymous = true)
        .await
        .unwrap();
}

#[tokio::test]
async fn public_address_requires_tls_for_tokens_unless_allowed() {
    let start = |allow_cleartext_token| {
        start_and_stop(":0", move |config| {
            config.credentials.tokens.push(SECRET.parse().unwrap());
            config.allow_cleartext_token = allow_cleartext_token;
        })
    };
    assert_matches!(start(false).await, Err(StartError::CleartextToken(_)));
    start(true).await.unwrap();
}

#[test]
fn public_address_error_suggests_flags() {
    TestDirectory::new()
        .run("serve --listen :0")
        .assert_exit_code(2)
        .assert_stderr_contains("--allow-anonymous");
}

#[test]
fn host_name_binds_its_ipv4_address() {
    let server = Server::start(&["--listen", "localhost:0"]);
    assert!(server.address.starts_with("127.0.0.1:"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn client_sends_a_cleartext_token_to_a_non_loopback_host_only_if_allowed() {
    let server = start_token_server();
    // The client does not recognise `127.1` as a loopback address, but the system resolver maps it
    // to 127.0.0.1.
    let mut connection = Connection::new(server.url().replace("127.0.0.1", "127.1"));
    connection.token = SECRET.parse().ok();
    assert_matches!(
        connection.connect().await,
        Err(ClientError::CleartextToken { .. })
    );
    connection.allow_cleartext_token = true;
    connection.connect().await.unwrap();
}
