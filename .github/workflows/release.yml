# A tag such as v0.1.0 makes a draft release. Started by hand, it only builds the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linked statically, so that they run in any workspace's image.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, vsix: linux-x64 alpine-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, vsix: linux-arm64 alpine-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, vsix: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, vsix: darwin-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, vsix: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      PLATFORMS: ${{ matrix.vsix }}
      PROGRAM: target/${{ matrix.target }}/release/coder-ls${{ matrix.suffix }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Build the program
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target "$TARGET"
          cargo +1.95.0 build --release --locked --target "$TARGET"
      - name: Check the example with it
        run: '"$PROGRAM" check --deny-warnings examples/ordered-workspace'
      - name: Compare the versions with the tag
        if: github.ref_type == 'tag'
        run: |
          test "$("$PROGRAM" --version)" = "coder-ls ${GITHUB_REF_NAME#v}"
          test "$(node --print 'require("./editors/vscode/package.json").version')" = "${GITHUB_REF_NAME#v}"
      - name: Pack the program
        run: |
          mkdir dist "coder-ls-$TARGET"
          cp "$PROGRAM" README.md LICENSE-MIT LICENSE-APACHE "coder-ls-$TARGET"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/coder-ls-$TARGET.zip" "coder-ls-$TARGET"
          else
            tar -czf "dist/coder-ls-$TARGET.tar.gz" "coder-ls-$TARGET"
          fi
      - name: Pack the wheel
        env:
          RUSTUP_TOOLCHAIN: 1.95.0
        run: |
          # The static program runs with either C library.
          if [[ $RUNNER_OS == Linux ]]; then
            tags=(--compatibility manylinux2014 musllinux_1_1)
          fi
          pipx run maturin==1.17.2 build --release --locked --target "$TARGET" --out dist "${tags[@]}"
      - name: Pack the extension
        working-directory: editors/vscode
        run: |
          npm ci --ignore-scripts
          for platform in $PLATFORMS; do
            npm run package -- --server "../../$PROGRAM" --target "$platform" --out "../../dist/coder-ls-$platform.vsix"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum coder[-_]ls-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes coder[-_]ls-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
