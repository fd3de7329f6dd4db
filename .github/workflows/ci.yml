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
      # For the sanitizers, which call ptrace and personality.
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
      - name: Install nvcc, which builds the images that some tests load
        run: |
          micromamba create --yes --quiet --override-channels --channel conda-forge \
            --prefix /usr/local/cuda cuda-version=13.0 cuda-nvcc-impl cuda-nvrtc-dev cuda-driver-dev
          ln -s targets/x86_64-linux/include /usr/local/cuda/include
          ln -s targets/x86_64-linux/lib /usr/local/cuda/lib64
      - run: git config --global --add safe.directory "$PWD"
      - run: ./dev ${{ matrix.command }}
