# The assets that the Terraform Registry asks for. `make check-release` tries them.
version: 2
project_name: terraform-provider-kubewright

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE*]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files: &manifest
    - glob: internal/release/terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The Registry takes a binary signature, not an armoured one.
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  # Named, as `goreleaser check` would otherwise need a GitHub remote in every clone.
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "kubewright" }}'
    name: terraform-provider-kubewright
  prerelease: auto
  extra_files: *manifest

# `init` passes over a version with a suffix, such as the default -SNAPSHOT.
snapshot:
  version_template: "{{ incpatch .Version }}"

changelog:
  disable: true
