version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
    rules:
      # These methods are documented once, on the interfaces in package dialect.
      - linters: [revive]
        text: exported method Dialect\.\w+ should have comment
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
run:
  allow-parallel-runners: true
