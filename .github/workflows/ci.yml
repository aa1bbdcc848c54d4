name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [22]
        include:
          - os: ubuntu-latest
            node: 20.19.0 # The oldest that the CLI supports.
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm

      # The tests install code-server with it. Windows has no code-server, and runs the extension host suite only.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os != 'Windows'
        with:
          init-shell: none

      # With a screen, the extension host suite runs in desktop VS Code.
      - run: xvfb-run --auto-servernum .ci/run
        if: runner.os == 'Linux'
      - run: .ci/run
        if: runner.os != 'Linux'

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots-${{ matrix.os }}-${{ matrix.node }}
          path: .cache/failures
          include-hidden-files: true
          if-no-files-found: ignore
