// Package benchmark times whole CLI commands of Kubewright and of comparable tools, on the same cluster.
// `make bench` runs it, and prints the tables of docs/guides/speed.md. It needs Linux.
package benchmark
