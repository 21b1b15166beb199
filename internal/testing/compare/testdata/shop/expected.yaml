# The fidelity guide names each of these.
- object: ConfigMap/compare/values
  path: .data.large
  reason: A large integer in values stays an integer.
- object: ConfigMap/compare/values
  path: .data.keys
  reason: A key such as "on" stays a string.
