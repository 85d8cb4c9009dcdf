//! Runs the binary in a temporary directory and checks its output.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::process::create_streetgrid_command;

/// A temporary working directory for the binary.
pub struct TestDirectory(TempDir);

pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn parse_json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Returns the string value of `key` in each JSON line of stdout.
    pub fn get_field_values(&self, key: &str) -> Vec<String> {
        self.parse_json_lines()
            .iter()
            .map(|line| line[key].as_str().unwrap_or("").to_owned())
            .collect()
    }

    #[track_caller]
    pub fn assert_exit_code(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout: {}\nstderr: {}",
            self.stdout, self.stderr
        );
        self
    }

    /// Asserts that stdout contains `text`.
    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} on stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that stderr contains `text`.
    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} on stderr:\n{}\nstdout:\n{}",
            self.stderr,
            self.stdout
        );
        self
    }
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Builds a command that runs the binary in this directory. `arguments` is split at spaces.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = create_streetgrid_command();
        command
            .current_dir(self.0.path())
            .args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> CommandOutput {
        self.run_with_stdin(arguments, "")
    }

    pub fn run_with_stdin(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> CommandOutput {
        self.run_command(&mut self.build_command(arguments), stdin)
    }

    pub fn run_command(&self, command: &mut Command, stdin: impl AsRef<[u8]>) -> CommandOutput {
        let stdin = std::fs::File::open(self.write(".stdin", stdin).path(".stdin")).unwrap();
        let output = command.stdin(stdin).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        CommandOutput {
            code: output
                .status
                .code()
                .expect("the process was killed by a signal"),
            stdout,
            stderr,
        }
    }
}
