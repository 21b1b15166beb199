name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: local cluster with nodes, command: 'sudo env "PATH=$PATH" .ci/run' }
          - name: oldest Kubernetes, OpenTofu, containerd 2
            command: 'sudo env "PATH=$PATH" make test KUBERNETES=1.31 CLI=tofu CONTAINERD=2'
          - name: kind, newest Terraform
            command: make testacc-kind CLI=terraform-1.15
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: ${{ matrix.command }}
