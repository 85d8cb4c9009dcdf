//! Serving and connecting on a Unix domain socket.

use std::io::ErrorKind;
use std::os::unix::net::UnixListener;

use streetgrid::server::Listener;

use crate::harness::TestDirectory;
use crate::support::process::Server;

fn format_address(directory: &TestDirectory) -> String {
    format!("unix:{}", directory.path("socket").display())
}

#[test]
fn client_sends_a_token_over_a_unix_socket_without_tls() {
    let directory = TestDirectory::new();
    let token_path = directory.write("token", "secret").path("token");
    let address = format_address(&directory);
    let server = Server::start(&[
        "--listen",
        &address,
        "--token-file",
        token_path.to_str().unwrap(),
    ]);
    assert_eq!(server.address, address);
    for address in [
        &address,
        &address.replace("unix:", "unix://"),
        "unix:socket",
    ] {
        let arguments = format!("validate - --token-file token --server {address}");
        directory
            .run_with_stdin(&arguments, "[[4,1]]")
            .assert_exit_code(0);
    }
    assert_eq!(server.scrape_metric("cases_total"), 3.0);
}

#[test]
fn socket_file_is_removed_on_exit() {
    let directory = TestDirectory::new();
    let mut server = Server::start(&[
        "--listen",
        &format_address(&directory),
        "--stop-notice",
        "0",
    ]);
    assert!(directory.path("socket").exists());
    server.send_signal("TERM");
    assert!(server.wait_for_exit().success());
    assert!(!directory.path("socket").exists());
}

#[test]
fn socket_file_of_a_killed_server_is_replaced() {
    let directory = TestDirectory::new();
    let address = format_address(&directory);
    drop(Server::start(&["--listen", &address]));
    assert!(directory.path("socket").exists());
    let _server = Server::start(&["--listen", &address]);
    directory
        .run(&format!("health --server {address}"))
        .assert_exit_code(0);
}

#[tokio::test]
async fn socket_in_use_is_not_replaced() {
    let directory = TestDirectory::new();
    let _listener = UnixListener::bind(directory.path("socket")).unwrap();
    let error = Listener::bind(&format_address(&directory))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
    assert!(directory.path("socket").exists());
}

#[tokio::test]
async fn regular_file_is_not_replaced() {
    let directory = TestDirectory::new();
    directory.write("socket", "data");
    Listener::bind(&format_address(&directory))
        .await
        .unwrap_err();
    assert_eq!(directory.read("socket"), "data");
}
