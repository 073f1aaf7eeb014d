name: Release

# A tag makes a draft release. A run by hand only builds.
on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.12'
      - run: rustup update --no-self-update stable
      # Zig links against glibc 2.17, whatever the runner has.
      - if: runner.os == 'Linux'
        run: |
          pip install 'maturin[zig]>=1.7,<2'
          maturin build --release --locked --zig --compatibility manylinux2014 --out dist
      - if: runner.os != 'Linux'
        run: |
          pip install 'maturin>=1.7,<2'
          maturin build --release --locked --out dist
      - run: packaging/check-wheel dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  extension:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: npm ci && npm run package
        working-directory: editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: editors/vscode/cuda-lint.vsix

  release:
    if: github.ref_type == 'tag'
    needs: [wheel, extension]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version
        run: ls dist/cuda_lint-"${GITHUB_REF_NAME#v}"-*.whl
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
