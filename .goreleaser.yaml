# Builds the release files into dist/, and publishes nothing. See docs/install.md.
version: 2
project_name: artifact

before:
  hooks:
    - rm -rf build/manual
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run -trimpath -tags manual -ldflags "-X main.version={{ .Version }}" ./cmd/artifact manual build/manual

env:
  - CGO_ENABLED=0

builds:
  - main: ./cmd/artifact
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - LICENSE*
      - CHANGELOG*
      - docs/*
      - src: build/manual/man/*
        dst: man
      - src: build/manual/completions/*
        dst: completions

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The artifact project
    section: science
    description: |-
      Make a research paper's results checkable
      Seals the chain from inputs to runs, logs, tables and claims into one ZIP,
      and lets a stranger check every link of it.
    mtime: "{{ .CommitDate }}"
    contents:
      - src: build/manual/man/*.1
        dst: /usr/share/man/man1/
      - src: build/manual/completions/artifact.bash
        dst: /usr/share/bash-completion/completions/artifact
      - src: build/manual/completions/_artifact
        dst: /usr/share/zsh/vendor-completions/_artifact
      - src: build/manual/completions/artifact.fish
        dst: /usr/share/fish/vendor_completions.d/artifact.fish
      - src: docs/*
        dst: /usr/share/doc/artifact/

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true

release:
  disable: true
