// Package upgrade checks that this checkout takes over what the last release applied. Run `make check-upgrade`.
package upgrade
