// Package golden pins what the last release made: its objects, hashes, stored formats and schemas.
//
// The tests need no cluster and no CLI. They speak Terraform's protocol to the provider, which in turn speaks to
// servers that they start, so no refactoring has to touch them. Only adapter_test.go imports the product.
//
// Commit 05ef1e7 produced every expected value in testdata. Add cases freely, but never edit or regenerate one:
// a failure means that an upgrade would change users' objects, or could not read their state.
package golden
