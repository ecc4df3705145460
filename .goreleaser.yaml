version: 2
project_name: mechtrace

before:
  hooks:
    - scripts/portable-cc
    - go run ./internal/nn/hub/pack sentence-transformers/all-MiniLM-L6-v2 bin/release

builds:
  # Loading a plugin needs cgo, so this one is built on Linux x86-64, for an old glibc.
  - id: with-xla
    main: ./cmd/mechtrace
    targets: [linux_amd64_v1]
    env: [CGO_ENABLED=1, "CC={{ .Env.PWD }}/scripts/portable-cc"]
    flags: [-trimpath]
    ldflags: &ldflags
      - -s -w -X github.com/mechtrace/mechtrace/internal/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - cmd: scripts/check-release "{{ .Path }}" bin/release/models
          output: true
  - id: plain
    main: ./cmd/mechtrace
    targets: [linux_arm64, darwin_amd64_v1, darwin_arm64, windows_amd64_v1, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: *ldflags
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: 'mechtrace_{{ .Version }}_{{ if eq .Os "darwin" }}macos{{ else }}{{ .Os }}{{ end }}_{{ .Arch }}'
    wrap_in_directory: true
    formats: [zip]
    format_overrides:
      - goos: linux
        formats: [tar.gz]
    files:
      - README.md
      - LICENSE
      - docs
      - { src: bin/release/models, dst: models }
      - { src: scripts/encoder-notice.txt, dst: models/NOTICE.txt }
      - { src: LICENSE, dst: models/LICENSE.txt }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

release:
  draft: true
