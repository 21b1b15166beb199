// Package release holds what installs and publishes the provider, and the tests that try both as
// a user would: `make check-install` and `make check-release`.
package release
