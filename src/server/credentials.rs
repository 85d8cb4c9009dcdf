//! The certificate and tokens in use, and their replacement while the server runs.

use std::net::SocketAddr;
use std::sync::{Arc, RwLock, RwLockReadGuard};

use http::HeaderMap;
use tokio_util::sync::CancellationToken;

use super::config::{Config, StartError};
use super::tls::{ActiveTls, Tls};
use crate::wire::Token;

/// A certificate and tokens. The default is clear text with no token.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Credentials {
    /// If set, the server uses TLS instead of clear text.
    pub tls: Option<Tls>,
    /// The accepted bearer tokens. If there are any, every call except a health check must send
    /// one.
    pub tokens: Vec<Token>,
}

/// A replacement for one field of [`Credentials`].
#[derive(Debug)]
pub enum CredentialUpdate {
    /// A new certificate and key, which apply only to new connections.
    Tls(Tls),
    /// A new list of tokens, which applies immediately: open calls whose token is not in the list
    /// end with `UNAUTHENTICATED`.
    Tokens(Vec<Token>),
}

/// The caller that a token identifies.
#[derive(Clone)]
pub(super) struct Caller {
    pub token_name: Arc<str>,
    /// Cancelled when the token is revoked.
    pub revoked: CancellationToken,
}

/// The result of checking a request's bearer token.
pub(super) enum Authentication {
    NotRequired,
    Accepted(Caller),
    Rejected,
}

/// The credentials in use, which can be replaced while the server runs.
pub(super) struct CredentialStore {
    policy: ExposurePolicy,
    active: RwLock<ActiveCredentials>,
}

#[derive(Default)]
struct ActiveCredentials {
    tls: Option<ActiveTls>,
    tokens: Vec<ActiveToken>,
}

struct ActiveToken {
    token: Token,
    /// Cancelled when an update removes `token`, which ends the open calls that use it.
    revoked: CancellationToken,
}

/// The rules that decide which credentials the listening address requires.
struct ExposurePolicy {
    /// The listening address, if other hosts can reach it. It is `None` for a loopback address or a
    /// Unix domain socket, which require no credentials.
    public_address: Option<SocketAddr>,
    allow_anonymous: bool,
    allow_cleartext_token: bool,
}

impl CredentialStore {
    pub fn new(config: &Config, public_address: Option<SocketAddr>) -> Result<Self, StartError> {
        let policy = ExposurePolicy {
            public_address,
            allow_anonymous: config.allow_anonymous,
            allow_cleartext_token: config.allow_cleartext_token,
        };
        let Credentials { tls, tokens } = &config.credentials;
        let mut active = ActiveCredentials {
            tls: tls.as_ref().map(Tls::activate).transpose()?,
            tokens: Vec::new(),
        };
        policy.check_credentials(active.tls.as_ref(), tokens.len())?;
        active.replace_tokens(tokens.clone());
        Ok(Self {
            policy,
            active: RwLock::new(active),
        })
    }

    /// Validates and applies `update`. On an error, the previous credentials stay in use.
    pub fn apply_update(&self, update: CredentialUpdate) -> Result<(), StartError> {
        let mut active = self.active.write().expect("the lock is not poisoned");
        match update {
            CredentialUpdate::Tls(tls) => {
                let tls = tls.activate()?;
                self.policy
                    .check_credentials(Some(&tls), active.tokens.len())?;
                active.tls = Some(tls);
            }
            CredentialUpdate::Tokens(tokens) => {
                self.policy
                    .check_credentials(active.tls.as_ref(), tokens.len())?;
                active.replace_tokens(tokens);
            }
        }
        Ok(())
    }

    pub fn get_tls(&self) -> Option<ActiveTls> {
        self.lock_for_reading().tls.clone()
    }

    pub fn authenticate(&self, headers: &HeaderMap) -> Authentication {
        let tokens = &self.lock_for_reading().tokens;
        if tokens.is_empty() {
            return Authentication::NotRequired;
        }
        match Token::find_in_headers(tokens.iter().map(|active| &active.token), headers) {
            Some(index) => Authentication::Accepted(Caller {
                token_name: Arc::clone(tokens[index].token.name()),
                revoked: tokens[index].revoked.clone(),
            }),
            None => Authentication::Rejected,
        }
    }

    fn lock_for_reading(&self) -> RwLockReadGuard<'_, ActiveCredentials> {
        self.active.read().expect("the lock is not poisoned")
    }
}

impl ActiveCredentials {
    /// Replaces the list of tokens, and revokes each old token that is not in `tokens`.
    fn replace_tokens(&mut self, tokens: Vec<Token>) {
        let mut old_tokens = std::mem::take(&mut self.tokens);
        for token in tokens {
            let revoked = match old_tokens.iter().position(|old| old.token == token) {
                Some(index) => old_tokens.remove(index).revoked,
                None => CancellationToken::new(),
            };
            self.tokens.push(ActiveToken { token, revoked });
        }
        for removed in old_tokens {
            removed.revoked.cancel();
        }
    }
}

impl ExposurePolicy {
    fn check_credentials(
        &self,
        tls: Option<&ActiveTls>,
        token_count: usize,
    ) -> Result<(), StartError> {
        let Some(address) = self.public_address else {
            return Ok(());
        };
        let verifies_clients = tls.is_some_and(|tls| tls.verifies_clients);
        if token_count == 0 && !verifies_clients && !self.allow_anonymous {
            return Err(StartError::AuthenticationRequired(address));
        }
        if token_count > 0 && tls.is_none() && !self.allow_cleartext_token {
            return Err(StartError::CleartextToken(address));
        }
        Ok(())
    }
}
