name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  debian:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: MSVC, os: windows-latest }
          - { name: clang-cl, os: windows-latest, options: -T ClangCL }
          - { name: Apple Clang on Arm, os: macos-latest }
          - { name: Apple Clang on x86-64, os: macos-15-intel }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: cmake -B build -DCMAKE_BUILD_TYPE=Release -DFASTROPE_ONLY_TESTS=library ${{ matrix.options }}
      - run: cmake --build build --config Release --parallel 2
      - run: ctest --test-dir build --build-config Release --no-tests=error --output-on-failure
