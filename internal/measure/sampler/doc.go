// Package sampler interleaves the two sides of many trials within a budget.
//
// A machine's speed drifts within milliseconds, and each code layout has luck of its own.
// So the sides run close together in time, and under many layouts. Run goes in rounds.
// A round has each Stage arrange a new layout, and takes one block from every trial that
// deserves time (schedule.go). The judge then says what the trial needs next.
//
// # Turns
//
// A subject that is a Host keeps both sides alive as residents. One session (session.go)
// sets them up, warms them, and gives them turns of about 0.2 ms with equal numbers of
// operations. A block is one or more sessions (turns.go, effort.go). A stretch is a session long enough
// to hold rare costs. readings.go turns all this into the judge's evidence.
//
// # Slices
//
// Any other subject, and a Host that proves Unfit, is run in slices of about 10 ms, each
// of which pays for its own set-up (slices.go). sizing.go finds their number of operations.
// Long slices check the short ones.
//
// # Rigs
//
// A service or a whole program cannot be asked for a number of operations. It is a Rig, which
// interleaves its sides by itself and hands in a block at a time (rig.go).
//
// Sweep interleaves any number of points instead of two sides, for a curve.
//
// The package reads the clock only through Options.Now, so its tests run on a simulated machine.
package sampler
