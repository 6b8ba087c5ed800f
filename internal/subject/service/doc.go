// Package service starts both revisions of a service, and measures them under the same traffic.
//
// Each layout gets a fresh pair of servers (service.go, server.go), so that neither a lucky binary nor
// a lucky process decides. In a block they take turns of about 10 ms under one load (level.go). The side
// at rest is stopped by a signal, so its collector and its workers run only in its own turns.
//
// A block gives one reading of each unit, from all its requests together. CPU time and allocations
// come from a guest inside the server, which is asked before and after the turns (meter.go).
//
// Servers that cannot live side by side, as when they want one file lock or a second, fixed
// port, are run one at a time. That is slower to decide, since the sides are then further apart in time.
package service
