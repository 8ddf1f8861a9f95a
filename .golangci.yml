version: "2"
linters:
  default: standard
  enable: [errorlint, nolintlint, unconvert, unparam, revive]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
