//! Generates the gRPC code from the proto files, without protoc.

#[cfg(not(feature = "wire"))]
fn main() {}

#[cfg(feature = "wire")]
fn main() -> generate::Result {
    let api_builder = tonic_prost_build::configure();
    generate::compile_proto("proto", "streetgrid/v1/streetgrid.proto", api_builder)?;
    if cfg!(feature = "server") {
        let health_builder = tonic_prost_build::configure().build_client(false);
        generate::compile_proto("src/server/services", "health.proto", health_builder)?;
    }
    Ok(())
}

#[cfg(feature = "wire")]
mod generate {
    use std::fmt::Write;
    use std::path::PathBuf;
    use std::{env, fs};

    pub type Result = std::result::Result<(), Box<dyn std::error::Error>>;

    /// Writes `PACKAGE.rs` (messages), `PACKAGE.bin` (descriptors) and `PACKAGE.methods.rs` (a
    /// `define_methods!` call for each service) into `OUT_DIR`.
    pub fn compile_proto(
        include_directory: &str,
        path: &str,
        builder: tonic_prost_build::Builder,
    ) -> Result {
        println!("cargo:rerun-if-changed={include_directory}/{path}");
        let mut compiler = protox::Compiler::new([include_directory])?;
        compiler.include_source_info(true).open_file(path)?;
        let descriptors = compiler.file_descriptor_set();
        let package = descriptors.file[0].package();

        let mut methods = String::new();
        for service in &descriptors.file[0].service {
            let name = service.name();
            let prefix = name.trim_end_matches("Service");
            let variants: Vec<_> = service.method.iter().map(|method| method.name()).collect();
            let variants = variants.join(", ");
            writeln!(
                methods,
                r#"define_methods!({prefix}Method, "{package}.{name}", {variants});"#
            )?;
        }

        let output_directory = PathBuf::from(env::var("OUT_DIR")?);
        fs::write(
            output_directory.join(format!("{package}.methods.rs")),
            methods,
        )?;
        fs::write(
            output_directory.join(format!("{package}.bin")),
            compiler.encode_file_descriptor_set(),
        )?;
        builder
            .build_server(false)
            .btree_map(".")
            .compile_fds(descriptors)?;
        Ok(())
    }
}
