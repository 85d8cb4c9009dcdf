//! A temporary certificate authority (CA), with a server certificate and a client certificate.

use std::fs;
use std::ops::Range;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd,
};
use tempfile::TempDir;

/// A directory with `ca.pem`, `server.pem`, `server.key`, `client.pem` and `client.key`.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn issue() -> Self {
        Self::issue_for_years(2000..3000)
    }

    /// Issues server and client certificates that are valid from 1 January of `years.start` to 1
    /// January of `years.end`.
    pub fn issue_for_years(years: Range<i32>) -> Self {
        let certificates = Self(TempDir::new().unwrap());
        let write_file = |name: &str, pem: String| fs::write(certificates.path(name), pem).unwrap();

        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        // The temporary path gives each CA a unique name, as unrelated real CAs have.
        ca.distinguished_name
            .push(DnType::CommonName, certificates.path("ca"));
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        write_file("ca.pem", ca.pem());

        for name in ["server", "client"] {
            let key = KeyPair::generate().unwrap();
            let mut leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
            leaf.not_before = date_time_ymd(years.start, 1, 1);
            leaf.not_after = date_time_ymd(years.end, 1, 1);
            let leaf = leaf.signed_by(&key, &ca).unwrap();
            write_file(&format!("{name}.pem"), leaf.pem());
            write_file(&format!("{name}.key"), key.serialize_pem());
        }
        certificates
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }
}
