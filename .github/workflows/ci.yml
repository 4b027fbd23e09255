name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # The tests need root, Debian's packages, and namespaces for the sandbox and for Slurm.
    container:
      image: golang:1.27-bookworm
      options: --privileged --init
    env:
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v5
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
  example:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Train the example, and leave only what an author would commit
        run: |
          make build
          export PATH="$PWD/bin:$PATH"
          cd examples/noise-band
          ./train_all.sh
          artifact snapshot
          rm -rf outputs data .artifact
      - uses: ./
        with:
          directory: examples/noise-band
          require: R2
          args: --from-snapshot
