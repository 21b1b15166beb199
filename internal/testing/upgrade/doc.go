// Package upgrade checks that this checkout can manage resources that the last published version
// created. Run it with `make check-upgrade`.
package upgrade
