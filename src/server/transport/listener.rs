//! A TCP or Unix domain socket that the server listens on.

use std::io;
use std::net::SocketAddr;
#[cfg(unix)]
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};

use crate::wire::parse_unix_address;

/// A listening socket: either [bound](Self::bind) by address or converted from a Tokio listener.
#[derive(Debug)]
pub struct Listener(ListenerKind);

#[derive(Debug)]
enum ListenerKind {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix {
        /// This field is declared first so that the file is removed before the socket closes. After
        /// the socket closes, another server could replace the file, and its file must not be
        /// removed.
        _file: Option<SocketFile>,
        listener: UnixListener,
    },
}

/// A guard that removes the socket file when it is dropped.
#[cfg(unix)]
#[derive(Debug)]
struct SocketFile(PathBuf);

/// An accepted socket that belongs to no runtime yet, so it can move to an I/O thread.
pub(in crate::server) enum AcceptedSocket {
    Tcp(std::net::TcpStream),
    #[cfg(unix)]
    Unix(std::os::unix::net::UnixStream),
}

/// An accepted socket that is registered with the runtime of its I/O thread.
pub(super) struct Socket {
    pub reader: Box<dyn AsyncRead + Send + Unpin>,
    pub writer: Box<dyn AsyncWrite + Send + Unpin>,
    /// The client's address, for the logs.
    pub peer: String,
}

impl Listener {
    /// Binds `HOST:PORT`, `:PORT` (all IPv4 interfaces) or `unix:PATH`.
    ///
    /// An existing socket file is replaced if no process listens on it. The socket file is removed
    /// when the listener is dropped.
    ///
    /// # Errors
    ///
    /// If the address is malformed or in use.
    pub async fn bind(address: &str) -> io::Result<Self> {
        match parse_unix_address(address) {
            None => bind_tcp(address).await.map(Self::from),
            #[cfg(unix)]
            Some(path) => Ok(Self(ListenerKind::Unix {
                listener: bind_unix(path).await?,
                _file: Some(SocketFile(path.to_owned())),
            })),
            #[cfg(not(unix))]
            Some(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// Formats the bound address as a client would write it.
    pub(in crate::server) fn format_address(&self) -> io::Result<String> {
        match &self.0 {
            ListenerKind::Tcp(listener) => Ok(listener.local_addr()?.to_string()),
            #[cfg(unix)]
            ListenerKind::Unix { listener, .. } => {
                let address = listener.local_addr()?;
                let path = address.as_pathname().unwrap_or(Path::new(""));
                Ok(format!("unix:{}", path.display()))
            }
        }
    }

    /// Returns the bound address if other hosts can reach it.
    pub(in crate::server) fn get_public_address(&self) -> io::Result<Option<SocketAddr>> {
        match &self.0 {
            ListenerKind::Tcp(listener) => {
                let address = listener.local_addr()?;
                Ok((!address.ip().to_canonical().is_loopback()).then_some(address))
            }
            #[cfg(unix)]
            ListenerKind::Unix { .. } => Ok(None),
        }
    }

    pub(super) async fn accept(&self) -> io::Result<AcceptedSocket> {
        match &self.0 {
            ListenerKind::Tcp(listener) => {
                let (socket, _) = listener.accept().await?;
                socket.into_std().map(AcceptedSocket::Tcp)
            }
            #[cfg(unix)]
            ListenerKind::Unix { listener, .. } => {
                let (socket, _) = listener.accept().await?;
                socket.into_std().map(AcceptedSocket::Unix)
            }
        }
    }
}

impl From<TcpListener> for Listener {
    fn from(listener: TcpListener) -> Self {
        Self(ListenerKind::Tcp(listener))
    }
}

#[cfg(unix)]
impl From<UnixListener> for Listener {
    fn from(listener: UnixListener) -> Self {
        Self(ListenerKind::Unix {
            _file: None,
            listener,
        })
    }
}

#[cfg(unix)]
impl Drop for SocketFile {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

impl AcceptedSocket {
    /// Registers the socket with the current runtime.
    pub(super) fn register(self) -> io::Result<Socket> {
        match self {
            Self::Tcp(socket) => {
                socket.set_nodelay(true)?;
                let peer = socket.peer_addr()?.to_string();
                let (reader, writer) = TcpStream::from_std(socket)?.into_split();
                Ok(Socket::new(reader, writer, peer))
            }
            #[cfg(unix)]
            Self::Unix(socket) => {
                let (reader, writer) = UnixStream::from_std(socket)?.into_split();
                Ok(Socket::new(reader, writer, "unix".to_owned()))
            }
        }
    }
}

impl Socket {
    pub fn new(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        peer: String,
    ) -> Self {
        Self {
            reader: Box::new(reader),
            writer: Box::new(writer),
            peer,
        }
    }
}

/// Binds `HOST:PORT`, or `:PORT` on all IPv4 interfaces. If `HOST` resolves to several addresses,
/// the IPv4 addresses are tried first, because every client tries to connect to those.
///
/// # Errors
///
/// If the address is malformed or in use.
pub async fn bind_tcp(address: &str) -> io::Result<TcpListener> {
    let default_host = if address.starts_with(':') {
        "0.0.0.0"
    } else {
        ""
    };
    let resolved = tokio::net::lookup_host(format!("{default_host}{address}")).await?;
    let mut addresses: Vec<_> = resolved.collect();
    addresses.sort_by_key(SocketAddr::is_ipv6);
    TcpListener::bind(&addresses[..]).await
}

#[cfg(unix)]
async fn bind_unix(path: &Path) -> io::Result<UnixListener> {
    use std::os::unix::fs::FileTypeExt;

    if path.as_os_str().is_empty() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "expected unix:PATH",
        ));
    }
    if let Ok(metadata) = std::fs::symlink_metadata(path) {
        if !metadata.file_type().is_socket() {
            return Err(io::Error::new(
                io::ErrorKind::AddrInUse,
                "the path exists and is not a socket",
            ));
        }
        if let Err(error) = UnixStream::connect(path).await
            && error.kind() == io::ErrorKind::ConnectionRefused
        {
            std::fs::remove_file(path)?;
        }
    }
    UnixListener::bind(path)
}
