- name: Install Rust
  run: |
    rustup update stable --no-self-update
    rustup default stable
    rustup target add wasm32-unknown-unknown
