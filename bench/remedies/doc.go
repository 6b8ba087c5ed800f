// Package remedies benchmarks the libraries under remedy/ beside their peers.
// docs/remedies.md has the commands and the figures.
package remedies
