# Set the repository variable MORTISE_DOWNLOADS to the address that holds Mortise's archives,
# which are named mortise-VERSION-TARGET.zip.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install Mortise
        env:
          DOWNLOADS: ${{ vars.MORTISE_DOWNLOADS }}
          ARCHIVE: mortise-{{mortise-version}}-${{ matrix.target }}
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --location --output mortise.zip "${DOWNLOADS:?set the variable MORTISE_DOWNLOADS}/$ARCHIVE.zip"
          unzip -q mortise.zip
          echo "$RUNNER_TEMP/$ARCHIVE/bin" >> "$GITHUB_PATH"
{{ci-steps}}
      - run: mortise module test
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.target }}
          path: .mortise/package
          include-hidden-files: true
