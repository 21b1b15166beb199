// Package benchmark times whole commands of Kubewright and its peers, on one cluster in one run.
// `make bench` runs it, and prints the tables of docs/guides/speed.md. It needs Linux.
package benchmark
