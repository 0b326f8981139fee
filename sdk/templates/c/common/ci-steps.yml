- name: Install clang for WASI
  shell: bash
  run: |
    case "$RUNNER_OS" in
      Linux) system=x86_64-linux ;;
      macOS) system=arm64-macos ;;
      Windows) system=x86_64-windows ;;
    esac
    cd "$RUNNER_TEMP"
    curl -fsSL "https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-25/wasi-sdk-25.0-$system.tar.gz" | tar xz
    echo "WASI_SDK_PATH=$RUNNER_TEMP/wasi-sdk-25.0-$system" >> "$GITHUB_ENV"
