name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  dev:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    # Some of the vendors' headers come from Debian's newer suites.
    container:
      image: debian:12
      # For setarch, and for LeakSanitizer's ptrace.
      options: --security-opt seccomp=unconfined --cap-add SYS_PTRACE
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        command:
          - test cuda
          - test hip
          - test level_zero
          - test cpu
          - lint
          - coverage
          - test
          - sanitize gcc-address gcc-thread
          - sanitize clang-address clang-thread
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: ./dev ${{ matrix.command }}
