//! The bubblewrap sandbox: no network, a read-only view of the system and of one toolchain, and
//! two size-limited in-memory directories to write in.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::isolation::RequiredPaths;
use super::languages::Version;
use super::limits::{MAX_DISK_BYTES, MAX_TASK_COUNT};

/// The directories that a solution may write in. `/tmp` is its working directory, and Python's
/// `multiprocessing` needs `/dev/shm`.
pub const WRITABLE_DIRECTORIES: [&str; 2] = ["/tmp", "/dev/shm"];

/// The first version with `--size` and `--disable-userns`.
const MIN_BUBBLEWRAP_VERSION: Version = Version::new(0, 8);

/// The paths that every sandbox mounts read-only: programs, libraries, and the configuration that
/// they need in order to start.
const SYSTEM_PATHS: [&str; 8] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];

/// The entries that are mounted instead of a whole installation directory, if that directory also
/// contains private paths.
const INSTALLATION_ENTRIES: [&str; 6] = ["bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"];

/// The sentence with which a [`SandboxError`] message names the other isolation modes.
const ALTERNATIVES: &str = "To grade without a sandbox, pass --unprivileged (as root) to run \
    solutions as the user nobody, or --unconfined to run them with your own privileges";

/// Why the sandbox cannot be used on this host.
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    /// A required program is not on the `PATH`.
    #[error(
        "the sandbox needs `{program}`, which is not on the PATH; install the package {package}. {ALTERNATIVES}"
    )]
    NotInstalled {
        /// The name of the missing program.
        program: &'static str,
        /// The package that provides `program`.
        package: &'static str,
    },

    /// bubblewrap is too old. The field is the installed version.
    #[error(
        "the sandbox needs bubblewrap {MIN_BUBBLEWRAP_VERSION} or later, and {0} is installed; upgrade it. {ALTERNATIVES}"
    )]
    Outdated(Version),

    /// The host does not permit bubblewrap to create namespaces.
    #[error(
        "bubblewrap is installed, but this host does not let it create namespaces ({stderr}). \
         On Ubuntu 23.10 and later, give bwrap an AppArmor profile that allows `userns`, or run \
         `sysctl kernel.apparmor_restrict_unprivileged_userns=0`. In Docker, start the container \
         with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
         --security-opt systempaths=unconfined`. {ALTERNATIVES}"
    )]
    NamespacesRefused {
        /// The error output of bubblewrap.
        stderr: String,
    },

    /// bubblewrap could not be started.
    #[error("cannot start bubblewrap: {0}")]
    Io(#[from] io::Error),
}

/// The user that a sandboxed program runs as. Linux applies the process limit per user and user
/// namespace, and exempts root. Each variant gives a sandbox a process count that it shares with no
/// other process.
#[derive(Clone, Copy, PartialEq)]
enum Identity {
    /// A random user id that no account has. This requires the grader to run as root.
    RandomUser,
    /// The current user, in a new user namespace.
    UserNamespace,
}

/// How a path of the host appears in the sandbox.
#[derive(Clone, Copy, PartialEq)]
enum Mount {
    ReadOnly,
    Writable,
    Hidden,
}

/// A bubblewrap sandbox with no network, a read-only view of the system and of one toolchain, and
/// two size-limited writable directories.
pub struct Sandbox {
    bwrap: PathBuf,
    identity: Identity,
    system_paths: Vec<PathBuf>,
    /// The paths that stay hidden even if they are inside a mounted directory.
    private_paths: Vec<PathBuf>,
}

impl Sandbox {
    /// Creates a sandbox, and checks that bubblewrap works on this host. No program in the sandbox
    /// can read `private_paths`, the current directory or the home directory. The current
    /// executable is hidden too, because a solution could call it to solve the puzzle.
    pub fn new(private_paths: impl IntoIterator<Item = PathBuf>) -> Result<Self, SandboxError> {
        let find_program = |program, package| {
            which::which(program).map_err(|_| SandboxError::NotInstalled { program, package })
        };
        let bwrap = find_program("bwrap", "bubblewrap")?;
        find_program("prlimit", "util-linux")?;
        let version_output = Command::new(&bwrap).arg("--version").output()?.stdout;
        if let Some(version) = Version::find_in(&String::from_utf8_lossy(&version_output))
            && version < MIN_BUBBLEWRAP_VERSION
        {
            return Err(SandboxError::Outdated(version));
        }

        let own_paths = [
            env::current_exe().ok(),
            which::which("streetgrid").ok(),
            env::current_dir().ok(),
            env::home_dir(),
            Some(env::temp_dir()),
        ];
        let private_paths = private_paths
            .into_iter()
            .chain(own_paths.into_iter().flatten())
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut sandbox = Self {
            bwrap,
            identity: Identity::RandomUser,
            system_paths: list_system_paths(),
            private_paths,
        };
        if sandbox.run_probe().is_err() {
            sandbox.identity = Identity::UserNamespace;
            sandbox.run_probe()?;
        }
        Ok(sandbox)
    }

    /// Runs an empty shell command in the sandbox, to check that bubblewrap can create it.
    fn run_probe(&self) -> Result<(), SandboxError> {
        let paths = RequiredPaths {
            toolchain: &[],
            build_directory: Path::new("/usr"),
            is_compiler: false,
        };
        let argv = self.build_argv_prefix(&paths);
        let output = Command::new(&argv[0])
            .args(&argv[1..])
            .args(["/bin/sh", "-c", ":"])
            .output()?;
        if output.status.success() {
            return Ok(());
        }
        let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        Err(SandboxError::NamespacesRefused { stderr })
    }

    /// Returns the start of a command line. The command that is appended to it runs inside the
    /// sandbox.
    pub(super) fn build_argv_prefix(&self, paths: &RequiredPaths<'_>) -> Vec<OsString> {
        let mut argv = Argv(vec![self.bwrap.clone().into()]);
        argv.push_words(
            "--unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try",
        );
        argv.push_words("--new-session --die-with-parent --cap-drop ALL");
        argv.push_words(match self.identity {
            Identity::RandomUser => "--cap-add CAP_SETUID --cap-add CAP_SETGID",
            Identity::UserNamespace => "--unshare-user --disable-userns",
        });
        argv.push_words("--proc /proc --dev /dev");
        for directory in WRITABLE_DIRECTORIES {
            argv.push_words(&format!(
                "--perms 1777 --size {MAX_DISK_BYTES} --tmpfs {directory}"
            ));
        }
        argv.push_mounts(&self.plan_mounts(paths));
        argv.push_words("--remount-ro /dev --remount-ro /");

        let temp_directory = Path::new(WRITABLE_DIRECTORIES[0]);
        argv.push_option("--setenv", &[Path::new("HOME"), temp_directory]);
        argv.push_option("--setenv", &[Path::new("TMPDIR"), temp_directory]);
        let working_directory = if paths.is_compiler {
            paths.build_directory
        } else {
            temp_directory
        };
        argv.push_option("--chdir", &[working_directory]);

        if self.identity == Identity::RandomUser {
            let id = generate_user_id();
            argv.push_words(&format!(
                "setpriv --reuid={id} --regid={id} --clear-groups --inh-caps=-all"
            ));
        }
        if self.identity == Identity::RandomUser || counts_processes_per_namespace() {
            // The kernel allows one task more than `MAX_TASK_COUNT`, so that the supervisor can
            // detect that the limit was exceeded.
            argv.push_words(&format!("prlimit --nproc={} --", MAX_TASK_COUNT + 1));
        }
        argv.0
    }

    /// Returns how each path is mounted. The map is sorted, so each directory is mounted before the
    /// paths inside it.
    fn plan_mounts(&self, paths: &RequiredPaths<'_>) -> BTreeMap<PathBuf, Mount> {
        let mut mounts = BTreeMap::new();
        for path in &self.system_paths {
            mounts.insert(path.clone(), Mount::ReadOnly);
        }
        for path in paths.toolchain {
            if self.system_paths.contains(path) {
                continue;
            }
            let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
            let has_private_content = real_path.ends_with(".local")
                || self
                    .private_paths
                    .iter()
                    .any(|private| private.is_dir() && private.starts_with(&real_path));
            if has_private_content {
                mounts
                    .extend(INSTALLATION_ENTRIES.map(|entry| (path.join(entry), Mount::ReadOnly)));
            } else {
                mounts.insert(path.clone(), Mount::ReadOnly);
            }
        }
        mounts.retain(|path, _| path.exists());

        // A mounted path may be a symbolic link, so a private path can appear under several names.
        let mut hidden_paths = Vec::new();
        for path in mounts.keys() {
            let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
            let relative_paths = self
                .private_paths
                .iter()
                .filter_map(|private| private.strip_prefix(&real_path).ok());
            hidden_paths.extend(relative_paths.map(|relative| path.join(relative)));
        }
        for path in hidden_paths {
            mounts.entry(path).or_insert(Mount::Hidden);
        }

        let access = if paths.is_compiler {
            Mount::Writable
        } else {
            Mount::ReadOnly
        };
        mounts.insert(paths.build_directory.to_owned(), access);
        mounts
    }
}

/// A builder for bubblewrap's command line.
struct Argv(Vec<OsString>);

impl Argv {
    fn push_words(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(OsString::from));
    }

    fn push_option(&mut self, option: &str, values: &[&Path]) {
        self.0.push(option.into());
        self.0.extend(values.iter().map(OsString::from));
    }

    fn push_mounts(&mut self, mounts: &BTreeMap<PathBuf, Mount>) {
        let mut created_directories = BTreeSet::new();
        let mut hidden_directories = Vec::new();
        for (path, &mount) in mounts {
            let enclosing_mount = path
                .ancestors()
                .skip(1)
                .find_map(|ancestor| mounts.get(ancestor));
            if enclosing_mount == Some(&mount) {
                continue;
            }
            // bubblewrap would create missing parents with a mode that excludes other users.
            let parents: Vec<_> = path.ancestors().skip(1).collect();
            for parent in parents.into_iter().rev().skip(1) {
                if enclosing_mount != Some(&Mount::ReadOnly) && created_directories.insert(parent) {
                    self.push_option("--dir", &[parent]);
                }
            }
            match mount {
                Mount::ReadOnly => self.push_option("--ro-bind", &[path, path]),
                Mount::Writable => self.push_option("--bind", &[path, path]),
                Mount::Hidden if path.is_dir() => {
                    self.push_option("--tmpfs", &[path]);
                    hidden_directories.push(path);
                }
                Mount::Hidden => self.push_option("--ro-bind", &[Path::new("/dev/null"), path]),
            }
        }
        for directory in hidden_directories {
            self.push_option("--remount-ro", &[directory]);
        }
    }
}

/// Lists [`SYSTEM_PATHS`] and the directories in which distributions keep the JDK's configuration.
fn list_system_paths() -> Vec<PathBuf> {
    let java_directories = fs::read_dir("/etc")
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java"))
        .map(|entry| entry.path());
    SYSTEM_PATHS
        .into_iter()
        .map(PathBuf::from)
        .chain(java_directories)
        .collect()
}

/// Returns a random id from 0x7000_0000 to 0x7ffe_0000, a range that neither accounts nor
/// containers use.
fn generate_user_id() -> u32 {
    let random = getrandom::u32().expect("the system has a source of random bytes");
    0x7000_0000 + random % 0x0ffe_0000
}

/// Returns whether the kernel applies `RLIMIT_NPROC` per user namespace. Before Linux 5.14, that
/// limit counts all of the user's processes on the host.
fn counts_processes_per_namespace() -> bool {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    Version::find_in(&release) >= Some(Version::new(5, 14))
}
