// Package program measures whole runs of a program: wall time, CPU time and peak memory.
//
// A machine's speed changes within a run, so two runs in a row can differ by far more than a change
// does. Here both sides run at once, and take turns of a few milliseconds: one works while the other is
// stopped by a signal. They then meet the same noise. A side's wall time is the sum of its turns.
// Two CPUs are seldom equally fast, so each side goes on where the other stopped, which halves the noise again.
//
// A stopped process's timers and I/O go on, so time that it spends waiting could pass unseen in the
// other side's turn. So a turn ends only when the process has a thread that wants a CPU. One that sleeps,
// or waits for a disk or for another program, keeps its turn until it works again.
//
// A program that ends within its first turn is simply run before the other. So is every
// program where threads cannot be seen, or when the sides fail in each other's company.
package program
