// Package evidence turns profiles, traces, goroutine dumps and runtime metrics
// into the one model that rules read.
//
// Every part of the model is optional, and all of it survives a round trip
// through JSON, so that rules can be tested on recordings.
//
// # Where a request starts and ends
//
// A trace knows nothing of requests, but it has a stack for each system call,
// wait and wake-up. HTTP/2 and gRPC start a goroutine for each request, which
// then lasts as long as that goroutine. HTTP/1 serves a connection's requests
// on one goroutine, and reads the socket between any two. There a request starts
// when the network wakes that read, and ends with the first event after the
// reply is flushed. Neither depends on the router or on middleware.
//
// # What it waits for
//
// Each goroutine has a timeline without gaps, so a request's parts add up to its
// latency. The state and the stack explain a sleep, a lock, a file or a socket.
// A wait on a channel, a WaitGroup or a condition is explained by who ends it:
//
//   - A goroutine that the request started. Its timeline for that stretch takes
//     the place of the wait. The last to finish ends a wait for several, so this
//     follows the critical path, and calls in parallel count once.
//   - A goroutine that only reads a socket, as clients keep one for each
//     connection. The wait was a downstream call.
//   - Another request, which itself waited at that line before, or which makes
//     room in a channel. That is a pool or a semaphore.
//   - Any other request. They share a call, as with singleflight, and its timeline is taken.
//   - A goroutine of no request: a worker. Until it last woke someone else, the
//     request stood in its queue. From then on its timeline is taken.
//
// Whoever passes on a lock or a place in a pool has held it, so the end of its
// timeline says what the waiters were waiting for.
//
// The reader keeps a bounded timeline for each live goroutine, and sums by stack.
package evidence
