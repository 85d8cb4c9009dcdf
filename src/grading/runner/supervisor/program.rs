//! Starts the supervised program, connects its pipes, and terminates it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::monitor::Event;
use super::{Containment, ProgramConfig, StderrSummary, disk_usage, process_tree};
use crate::grading::temp_directory::TempDirectory;

/// The maximum size of one read. A longer line of output is split into parts.
const MAX_LINE_BYTES: u64 = 8 << 10;
/// The stack size of the threads that copy to and from the pipes, which need little stack.
const PIPE_THREAD_STACK_BYTES: usize = 1 << 20;

/// A running program. Dropping this value kills all of the program's processes and removes its
/// temporary directory.
pub struct Program {
    child: Child,
    exit_code: Option<i32>,
    /// Whether `kill` has been called. It must not signal `child` again, because the process id may
    /// have been reused.
    is_killed: bool,
    /// The channel to the thread that writes the program's standard input. `None` once that input
    /// is closed.
    input: Option<Sender<String>>,
    /// Whether standard input is closed after the first input, as it is for an external command.
    reads_one_input: bool,
    stderr_reader: Option<JoinHandle<StderrSummary>>,
    is_sandboxed: bool,
    /// The directories of the host in which the program's files are counted.
    counted_directories: Vec<PathBuf>,
    _temp_directory: Option<TempDirectory>,
}

impl Program {
    /// Starts the program, and sends its output to `events`.
    pub fn start(config: &ProgramConfig, events: SyncSender<Event>) -> io::Result<Self> {
        let mut command = Command::new(&config.argv[0]);
        command.args(&config.argv[1..]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        set_environment(&mut command, config);

        let mut counted_directories = Vec::new();
        let mut temp_directory = None;
        if let Containment::TempDirectory {
            build_directory,
            is_compiler,
        } = &config.containment
        {
            let directory = temp_directory
                .insert(TempDirectory::new_in(&std::env::temp_dir())?)
                .path();
            #[cfg(unix)]
            std::os::unix::fs::chown(directory, config.user_id, config.user_id)?;
            command.env("HOME", directory).env("TMPDIR", directory);
            command.current_dir(if *is_compiler {
                build_directory
            } else {
                directory
            });
            counted_directories = vec![directory.to_owned(), build_directory.clone()];
        }
        #[cfg(unix)]
        unix::prepare_process(&mut command, config)?;

        let mut program = Self {
            child: command.spawn()?,
            exit_code: None,
            is_killed: false,
            input: None,
            reads_one_input: config.containment == Containment::None,
            stderr_reader: None,
            is_sandboxed: config.containment == Containment::Sandbox,
            counted_directories,
            _temp_directory: temp_directory,
        };
        program.connect_pipes(events)?;
        Ok(program)
    }

    fn connect_pipes(&mut self, events: SyncSender<Event>) -> io::Result<()> {
        let mut stdin = self.child.stdin.take().expect("stdin is piped");
        let stdout = self.child.stdout.take().expect("stdout is piped");
        let stderr = self.child.stderr.take().expect("stderr is piped");
        #[cfg(unix)]
        {
            unix::allow_reopening(&stdin);
            unix::allow_reopening(&stdout);
            unix::allow_reopening(&stderr);
        }

        let (input, texts) = mpsc::channel::<String>();
        self.input = Some(input);
        // A program may answer without reading all of its input, so a failed write is not an error.
        spawn_pipe_thread(move || {
            texts
                .iter()
                .try_for_each(|text| stdin.write_all(text.as_bytes()))
        })?;
        spawn_pipe_thread(move || {
            for line in read_lines(stdout) {
                _ = events.send(Event::Output(line));
            }
            _ = events.send(Event::OutputClosed);
        })?;
        self.stderr_reader = Some(spawn_pipe_thread(|| {
            StderrSummary::from_lines(read_lines(stderr))
        })?);
        Ok(())
    }

    pub fn write_input(&mut self, text: String) {
        if let Some(input) = &self.input {
            _ = input.send(text);
        }
        if self.reads_one_input {
            self.input = None;
        }
    }

    /// Returns the exit code if the program has exited, after killing any processes that it left
    /// running.
    pub fn poll_exit_code(&mut self) -> Option<i32> {
        if self.exit_code.is_none() {
            self.reap_children();
            if self.exit_code.is_some() {
                self.kill();
            }
        }
        self.exit_code
    }

    /// Kills the program and all of its descendants, and waits until they have ended.
    pub fn kill(&mut self) {
        if std::mem::replace(&mut self.is_killed, true) {
            return;
        }
        #[cfg(unix)]
        unix::kill_group(&self.child);
        #[cfg(not(unix))]
        let _ = self.child.kill();
        loop {
            self.reap_children();
            if !process_tree::kill_descendants() && self.exit_code.is_some() {
                return;
            }
            thread::sleep(Duration::from_micros(200));
        }
    }

    /// Returns the summary of the program's standard error. This blocks until that pipe closes, so
    /// call it only after the program has ended.
    pub fn take_stderr(&mut self) -> StderrSummary {
        let reader = self.stderr_reader.take();
        reader
            .and_then(|reader| reader.join().ok())
            .unwrap_or_default()
    }

    /// Returns whether the program's files exceed a disk limit. `innermost_pid` is a process
    /// through which the sandbox's file systems can be reached.
    pub fn exceeds_disk_limit(&self, innermost_pid: Option<i32>) -> bool {
        if self.is_sandboxed {
            return innermost_pid.is_some_and(disk_usage::is_sandbox_over_limit);
        }
        self.counted_directories
            .iter()
            .any(|directory| disk_usage::is_directory_over_limit(directory))
    }

    /// Collects every child that has exited, including adopted orphans.
    #[cfg(unix)]
    fn reap_children(&mut self) {
        use rustix::process::{Pid, WaitOptions, wait};

        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if pid == Pid::from_child(&self.child) {
                let signal_code = status.terminating_signal().map(|signal| 128 + signal);
                self.exit_code = status.exit_status().or(signal_code);
            }
        }
    }

    #[cfg(not(unix))]
    fn reap_children(&mut self) {
        self.exit_code = self
            .child
            .try_wait()
            .ok()
            .flatten()
            .and_then(|status| status.code());
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}

fn set_environment(command: &mut Command, config: &ProgramConfig) {
    if config.containment != Containment::None {
        command.env_clear().envs(config.environment.iter().cloned());
        return;
    }
    // An external command inherits the environment without the `STREETGRID_` variables, because
    // they include the server's token.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"STREETGRID_") {
            command.env_remove(name);
        }
    }
}

fn spawn_pipe_thread<T: Send + 'static>(
    body: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    thread::Builder::new()
        .stack_size(PIPE_THREAD_STACK_BYTES)
        .spawn(body)
}

fn read_lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut reader = BufReader::new(pipe);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .ok()?;
        (!line.is_empty()).then_some(line)
    })
}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};

    use rustix::fs::Mode;
    use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};

    use super::{Containment, ProgramConfig};
    use crate::grading::runner::limits::{MAX_DISK_BYTES, STACK_BYTES};

    /// Sets the attributes that the program inherits from the supervisor.
    pub fn prepare_process(command: &mut Command, config: &ProgramConfig) -> io::Result<()> {
        command.process_group(0);
        if let Some(user_id) = config.user_id {
            command.uid(user_id).gid(user_id);
        }
        #[cfg(target_os = "linux")]
        {
            rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
            // If the host runs out of memory, this makes the kernel kill a supervised program
            // before the grader.
            _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        }
        set_soft_limit(Resource::Stack, Some(STACK_BYTES))?;
        set_soft_limit(Resource::Fsize, Some(MAX_DISK_BYTES))?;
        set_soft_limit(Resource::Core, Some(0))?;
        if config.containment != Containment::None {
            // A solution's result must not depend on the soft limits or umask of the user's shell.
            for resource in [Resource::As, Resource::Data, Resource::Cpu, Resource::Nproc] {
                set_soft_limit(resource, None)?;
            }
            rustix::process::umask(Mode::from_raw_mode(0o022));
        }
        Ok(())
    }

    /// Sets the soft limit to `value`, or to the hard limit if that is lower or `value` is `None`.
    fn set_soft_limit(resource: Resource, value: Option<u64>) -> io::Result<()> {
        let maximum = getrlimit(resource).maximum;
        let current = value.into_iter().chain(maximum).min();
        Ok(setrlimit(resource, Rlimit { current, maximum })?)
    }

    /// Lets a program that runs as another user open `pipe` by its /dev/fd path.
    pub fn allow_reopening(pipe: impl AsFd) {
        _ = rustix::fs::fchmod(pipe, Mode::from_raw_mode(0o666));
    }

    pub fn kill_group(leader: &Child) {
        _ = rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL);
    }
}
