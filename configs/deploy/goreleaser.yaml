# From the root of a checkout:
#   goreleaser release --config configs/deploy/goreleaser.yaml --snapshot --clean
version: 2
project_name: turnguard

builds:
  - main: ./cmd/turnguard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [grpcnotrace]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, docs/*, CHANGELOG.md, configs/*.yaml, configs/*.json, configs/presets/*, configs/tests/*, configs/deploy/**/*]

checksum:
  name_template: checksums.txt

release:
  github: {owner: turnguard, name: turnguard}
  draft: true
