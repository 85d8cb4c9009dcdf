//! Defines an enum of the methods of each service. build.rs generates the `define_methods!`
//! invocations from the proto files.

macro_rules! define_methods {
    ($name:ident, $service:literal, $($method:ident),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($method),+
        }

        impl $name {
            pub const SERVICE_NAME: &str = $service;
            /// The name of each method, indexed by the enum's discriminant.
            #[allow(dead_code, reason = "health methods share one metric label")]
            pub const NAMES: &[&str] = &[$(stringify!($method)),+];

            pub fn from_path(path: &str) -> Option<Self> {
                match path.strip_prefix(concat!("/", $service, "/"))? {
                    $(stringify!($method) => Some(Self::$method),)+
                    _ => None,
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/streetgrid.v1.methods.rs"));
include!(concat!(env!("OUT_DIR"), "/grpc.health.v1.methods.rs"));
