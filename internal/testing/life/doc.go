// Package life takes examples/cluster through a cluster's whole life on four test hosts: an upgrade, a new setting,
// a lost control plane, a backup and a restore. Run it with `make check-life`.
package life
