version: 2
project_name: mechtrace

builds:
  # Loading a plugin needs cgo, so this one is built on Linux x86-64, and needs a glibc as new as that machine's.
  - id: with-xla
    main: ./cmd/mechtrace
    targets: [linux_amd64_v1]
    env: [CGO_ENABLED=1]
    flags: [-trimpath]
    ldflags: &ldflags
      - -s -w -X github.com/mechtrace/mechtrace/internal/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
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
    files: [README.md, LICENSE, docs]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

release:
  draft: true
