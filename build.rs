//! Compiles the console's browser bundle and styles, and writes `assets.rs`, which embeds them.

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "server")]
    console::build()?;
    Ok(())
}

#[cfg(feature = "server")]
mod console {
    use std::fmt::Write as _;
    use std::hash::{DefaultHasher, Hash, Hasher};
    use std::io::Write as _;
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs, io};

    use anyhow::{Context, Result, anyhow, ensure};

    const WASM: &str = "wasm32-unknown-unknown";
    /// Set, it leaves the bundle out, which makes a check or a test of the server far quicker.
    const SKIP: &str = "MUSTER_SKIP_CONSOLE";

    pub fn build() -> Result<()> {
        println!("cargo::rerun-if-env-changed={SKIP}");
        for source in ["app", "crates/model", "style", "public", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={source}");
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let release = env::var("PROFILE")? == "release";
        let site = out.join("site");
        if site.exists() {
            fs::remove_dir_all(&site)?;
        }
        fs::create_dir(&site)?;

        for file in fs::read_dir("public")? {
            let file = file?;
            fs::copy(file.path(), site.join(file.file_name()))?;
        }
        let options = grass::Options::default().style(grass::OutputStyle::Compressed);
        let styles = grass::from_path("style/main.scss", &options);
        fs::write(site.join("console.css"), styles.map_err(|cause| anyhow!("{cause}"))?)?;
        if env::var_os(SKIP).is_none() {
            bundle(&compile(&out, release)?, &site, release)?;
        }
        Ok(fs::write(out.join("assets.rs"), embed(&site, release)?)?)
    }

    fn compile(out: &Path, release: bool) -> Result<PathBuf> {
        // The outer cargo holds the lock of its own folder. OUT_DIR is PROFILE/build/PACKAGE/out.
        let target = out.ancestors().nth(4).context("OUT_DIR is too short")?.join("console");
        let (profile, folder) =
            if release { ("wasm-release", "wasm-release") } else { ("dev", "debug") };
        // The two halves must agree on this flag, or hydration fails. The others are for the host.
        let erased = env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some();
        let status = Command::new(env::var("CARGO")?)
            .args(["rustc", "--package=muster-app", "--features=hydrate", "--crate-type=cdylib"])
            .args(["--target", WASM, "--profile", profile, "--target-dir"])
            .arg(&target)
            .env("CARGO_ENCODED_RUSTFLAGS", if erased { "--cfg\x1ferase_components" } else { "" })
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .stdout(io::stderr())
            .status()?;
        ensure!(status.success(), "The console did not compile. It needs Rust's {WASM} target.");
        Ok(target.join(WASM).join(folder).join("muster_app.wasm"))
    }

    fn bundle(module: &Path, site: &Path, release: bool) -> Result<()> {
        wasm_bindgen_cli_support::Bindgen::new()
            .input_path(module)
            .out_name("console")
            .web(true)?
            .demangle(false)
            .remove_name_section(true)
            .generate(site)?;
        if release {
            let wasm = site.join("console_bg.wasm");
            match Command::new("wasm-opt").arg("-Oz").arg(&wasm).arg("-o").arg(&wasm).status() {
                Ok(status) => ensure!(
                    status.success(),
                    "wasm-opt failed. Update it, or take it off the PATH."
                ),
                Err(_) => {
                    println!("cargo::warning=Without wasm-opt the console is a little larger.")
                }
            }
        }
        Ok(())
    }

    /// An expression of the type `muster_server::console::Assets`.
    fn embed(site: &Path, release: bool) -> Result<String> {
        let mut paths =
            fs::read_dir(site)?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.is_file());
        paths.sort();
        let (mut hasher, mut files) = (DefaultHasher::new(), String::new());
        for path in paths {
            let bytes = fs::read(&path)?;
            bytes.hash(&mut hasher);
            let mut encoded = String::new();
            for (encoding, packed) in if release { compress(&bytes)? } else { Vec::new() } {
                let path = path.with_added_extension(encoding);
                fs::write(&path, packed)?;
                write!(encoded, "({encoding:?}, include_bytes!({path:?})),")?;
            }
            let name = path.file_name().context("a file has a name")?;
            write!(
                files,
                "muster_server::console::Asset {{
                    name: {name:?}, bytes: include_bytes!({path:?}), encoded: &[{encoded}] }},"
            )?;
        }
        let version = hasher.finish();
        Ok(format!(
            "muster_server::console::Assets {{ version: \"{version:x}\", files: &[{files}] }}"
        ))
    }

    /// The smaller comes first.
    fn compress(bytes: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let mut brotli = brotli::CompressorWriter::new(Vec::new(), 4096, 11, 22);
        brotli.write_all(bytes)?;
        // Over plain HTTP browsers take only gzip, so it is worth the slowest packer.
        let mut gzip = Vec::new();
        zopfli::compress(zopfli::Options::default(), zopfli::Format::Gzip, bytes, &mut gzip)?;
        Ok(vec![("br", brotli.into_inner()), ("gzip", gzip)])
    }
}
