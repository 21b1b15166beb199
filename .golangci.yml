version: "2"
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, modernize, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        domain:
          files:
            - "**/internal/**"
            - "!**/internal/provider/**"
            - "!**/internal/tfvalue/**"
            - "!**/internal/resources/**"
            - "!**/internal/testing/**"
            - "!**/internal/tf/**"
          deny:
            - pkg: github.com/hashicorp/terraform
              desc: domain packages know nothing of Terraform
        everywhere:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use terraform-plugin-framework and terraform-plugin-testing
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gci, gofmt]
  settings:
    gci:
      sections: [standard, default, localmodule]
