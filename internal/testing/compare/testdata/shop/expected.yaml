# The fidelity guide names each of these.
- object: ConfigMap/compare/values
  path: .data.large
  version: 2.0.0
  kubewright: '"86400000"'
  reason: A large integer in values stays an integer.
- object: ConfigMap/compare/values
  path: .data.keys
  version: 2.0.0
  kubewright: '"on"'
  reason: A key such as "on" stays a string.
- object: ConfigMap/compare/values
  path: .data.document
  version: 2.0.0
  kubewright: '"second"'
  reason: Every document of a values file is read.
