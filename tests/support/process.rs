//! Starts server processes on loopback sockets, and reads their logs and metrics.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::NamedTempFile;

pub const BINARY: &str = env!("CARGO_BIN_EXE_streetgrid");

const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Returns a command for the binary, without the developer's `STREETGRID_*` variables.
pub fn create_streetgrid_command() -> Command {
    let mut command = Command::new(BINARY);
    for (name, _) in env::vars().filter(|(name, _)| name.starts_with("STREETGRID_")) {
        command.env_remove(name);
    }
    command
}

/// Polls `probe` until it returns a value, and panics after [`WAIT_TIMEOUT`]. `description` names
/// the awaited event in the panic message.
#[track_caller]
pub fn wait_until<T>(description: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started_at = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(
            started_at.elapsed() < WAIT_TIMEOUT,
            "timed out waiting for {description}"
        );
        thread::sleep(POLL_INTERVAL);
    }
}

pub fn send_signal(name: &str, pid: u32) {
    let status = Command::new("sh")
        .args(["-c", &format!("kill -{name} {pid}")])
        .status();
    assert!(status.unwrap().success());
}

/// Extracts the loopback or Unix socket address from a log line.
pub fn parse_logged_address(line: &str) -> Option<String> {
    let start = line.find("127.0.0.1:").or_else(|| line.find("unix:"))?;
    line[start..]
        .split([' ', '"', '\n'])
        .next()
        .map(str::to_owned)
}

/// Returns the sum of the samples whose name and labels start with `streetgrid_{prefix}`.
pub fn scrape_metric(address: &str, prefix: &str) -> f64 {
    let mut socket = TcpStream::connect(address).unwrap();
    socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    let prefix = format!("streetgrid_{prefix}");
    let values: Vec<f64> = response
        .lines()
        .filter(|line| line.starts_with(&prefix))
        .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
        .collect();
    assert!(!values.is_empty(), "no sample starts with {prefix}");
    values.iter().sum()
}

pub fn find_free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// A server process, which is killed on drop.
pub struct Server {
    child: Child,
    log: NamedTempFile,
    pub address: String,
}

impl Server {
    /// Runs `streetgrid serve` with `flags`, by default on a free port.
    pub fn start(flags: &[&str]) -> Self {
        Self::from_command(create_streetgrid_command().arg("serve").args(flags))
    }

    /// Runs `command`, which must start `streetgrid serve`, and waits until it logs its address.
    pub fn from_command(command: &mut Command) -> Self {
        command
            .env("STREETGRID_LISTEN", "127.0.0.1:0")
            .env("STREETGRID_METRICS_LISTEN", "127.0.0.1:0");
        let mut server = Self::spawn(command, String::new());
        server.address = server.wait_for_logged_address("listening");
        server
    }

    /// Runs a server other than streetgrid, and waits until it listens on `port`.
    pub fn start_external_program(command: &mut Command, port: u16) -> Self {
        let server = Self::spawn(command, format!("127.0.0.1:{port}"));
        wait_until("a server to listen", || {
            TcpStream::connect(&server.address).ok()
        });
        server
    }

    fn spawn(command: &mut Command, address: String) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command
            .stdout(Stdio::null())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            child,
            log,
            address,
        }
    }

    /// Waits for a complete log line that contains `event`, and returns the address in it. Panics
    /// if the server reports a startup error.
    fn wait_for_logged_address(&self, event: &str) -> String {
        wait_until(event, || {
            let log = self.read_log();
            assert!(
                !log.contains("\nerror:") && !log.starts_with("error:"),
                "{log}"
            );
            log.split_inclusive('\n')
                .find(|line| line.contains(event) && line.ends_with('\n'))
                .and_then(parse_logged_address)
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn read_log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// Calls [`scrape_metric`] with this server's metrics address.
    pub fn scrape_metric(&self, prefix: &str) -> f64 {
        scrape_metric(&self.wait_for_logged_address("serving metrics"), prefix)
    }

    #[track_caller]
    pub fn wait_for_metric(&self, prefix: &str, expected: f64) {
        wait_until(prefix, || {
            (self.scrape_metric(prefix) == expected).then_some(())
        });
    }

    pub fn send_signal(&self, name: &str) {
        send_signal(name, self.pid());
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_until("the server to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
