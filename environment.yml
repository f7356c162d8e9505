# The toolchain that the scripts install when the machine has none that fits.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - rust-std-x86_64-pc-windows-msvc=1.96.0
  - postgresql=18
  - nodejs=24
  - binaryen
  - shellcheck
  - uv
