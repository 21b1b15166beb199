version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - modernize
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        domain:
          files:
            - "**/internal/**"
            - "!**/internal/provider/**"
            - "!**/internal/resources/**"
            - "!**/internal/testing/**"
            - "!**/internal/tf/**"
          deny:
            - pkg: github.com/hashicorp/terraform
              desc: domain packages know nothing of Terraform
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/tf
              desc: domain packages know nothing of Terraform
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/resources
              desc: domain packages know nothing of Terraform
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/provider
              desc: domain packages know nothing of Terraform
        engine:
          files:
            - "**/internal/engine/**"
          deny:
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/typed
              desc: the engine knows nothing of its callers
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/helm
              desc: the engine knows nothing of its callers
        tf:
          files:
            - "**/internal/tf/**"
          deny:
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/resources
              desc: internal/tf is shared by all resources and must not depend on any of them
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/provider
              desc: internal/tf is shared by all resources and must not depend on any of them
        resources:
          files:
            - "**/internal/resources/**"
          deny:
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/resources
              desc: move code that two resources share to internal/tf
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/provider
              desc: get the configured provider from internal/tf/config
        product:
          files:
            - "$all"
            - "!$test"
            - "!**/internal/testing/**"
          deny:
            - pkg: github.com/kubewright/terraform-provider-kubewright/internal/testing
              desc: only tests may import test support
        everywhere:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use terraform-plugin-framework and terraform-plugin-testing
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: internal/testing/golden/
        linters: [lll]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gci, gofmt]
  settings:
    gci:
      sections: [standard, default, localmodule]
