// Package release holds the files that install and publish the provider, and tests that use them as a
// user would. Run the tests with `make check-install` and `make check-release`.
package release
