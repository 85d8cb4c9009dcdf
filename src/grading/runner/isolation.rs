//! Restricts the files that a solution and its compiler can read and write.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Sandbox;
use super::supervisor::{Containment, ProgramConfig};

/// The id of the user and the group `nobody`.
pub const NOBODY: u32 = 65534;

/// A shell script that moves the pipes of the driver protocol to descriptors 3 and 4 and then runs
/// its arguments, so that a solution's use of standard input or output cannot corrupt the protocol.
/// It first prints `started`, which tells the supervisor that the isolation was set up.
const REDIRECT_SCRIPT: &str = r#"echo started; exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// How solutions and their compilers are isolated from the host.
pub enum Isolation {
    /// The program has all the privileges of the current user.
    Unconfined,
    /// The program runs as `nobody`. The grader must run as root.
    Unprivileged,
    /// The program runs under bubblewrap.
    Sandboxed(Sandbox),
}

/// A program with its arguments, and the variables to add to a minimal environment.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub argv: Vec<OsString>,
    pub environment: Vec<(String, OsString)>,
}

/// The paths, beyond the system directories, that a process needs.
pub struct RequiredPaths<'a> {
    /// The installation directories of the process's toolchain.
    pub toolchain: &'a [PathBuf],
    pub build_directory: &'a Path,
    /// Whether the process is a compiler, which starts in `build_directory` and may write there.
    pub is_compiler: bool,
}

impl Invocation {
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            argv: vec![program.into()],
            environment: Vec::new(),
        }
    }

    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.argv.push(argument.into());
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.argv.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((name.to_owned(), value.into()));
        self
    }
}

impl Isolation {
    /// Returns the configuration with which a supervisor runs `invocation` under this isolation.
    pub(super) fn configure(
        &self,
        invocation: &Invocation,
        paths: &RequiredPaths<'_>,
        memory_bytes: u64,
    ) -> ProgramConfig {
        let mut argv = Vec::new();
        let containment = match self {
            Self::Sandboxed(sandbox) => {
                argv = sandbox.build_argv_prefix(paths);
                Containment::Sandbox
            }
            Self::Unconfined | Self::Unprivileged => Containment::TempDirectory {
                build_directory: paths.build_directory.to_owned(),
                is_compiler: paths.is_compiler,
            },
        };
        argv.extend(["/bin/sh", "-c", REDIRECT_SCRIPT, "sh"].map(OsString::from));
        argv.extend(invocation.argv.iter().cloned());

        let mut environment = vec![("LANG".to_owned(), OsString::from("C.UTF-8"))];
        environment.extend(std::env::var_os("PATH").map(|path| ("PATH".to_owned(), path)));
        environment.extend(invocation.environment.iter().cloned());
        ProgramConfig {
            argv,
            environment,
            user_id: matches!(self, Self::Unprivileged).then_some(NOBODY),
            memory_bytes,
            containment,
        }
    }

    /// Grants the compiler's user full access to `build_directory`. The parent of `build_directory`
    /// must be a private temporary directory.
    pub(super) fn grant_access(&self, build_directory: &Path) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::fs::{Permissions, set_permissions};
            use std::os::unix::fs::{PermissionsExt, lchown};

            for entry in walkdir::WalkDir::new(build_directory) {
                let path = entry?.into_path();
                match self {
                    Self::Unconfined => break,
                    Self::Unprivileged => lchown(path, Some(NOBODY), Some(NOBODY))?,
                    // Mode 777 is safe, because the private parent directory denies other users
                    // access. The sandbox mounts `build_directory` without that parent.
                    Self::Sandboxed(_) => set_permissions(path, Permissions::from_mode(0o777))?,
                }
            }
            if let (Self::Unprivileged, Some(parent)) = (self, build_directory.parent()) {
                set_permissions(build_directory, Permissions::from_mode(0o700))?;
                set_permissions(parent, Permissions::from_mode(0o711))?;
            }
        }
        Ok(())
    }
}
