version: "2"

run:
  tests: true
  build-tags:
    - dataplane
    - guest
    - image
    - networkmanager
    - ovn
    - packets
    - prometheus
    - promtool
    - realstock

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      # Nothing useful can be done when writing to the terminal fails.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/cnoctl/cnoctl

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
