package traffic

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// The kinds of failure, besides "status-503" and "grpc-Unavailable" and their like.
const (
	Timeout      = "timeout"
	Refused      = "refused"
	Reset        = "reset"
	Malformed    = "malformed"
	BodyTooLarge = "body-too-large"
	DNS          = "dns"
	TLS          = "tls"
	Unreachable  = "unreachable"
	NoHTTP2      = "no-http2"
	// Check is an answer that failed one of the spec's checks.
	Check = "check"
	// BadRequest was not sent: a value that its template drew did not fit it.
	BadRequest = "bad-request"
	// FileLimit and NoPorts are the generator's own limits.
	FileLimit = "file-limit"
	NoPorts   = "no-ports"
	// Unsent was due, but found no connection before the run ended.
	Unsent = "unsent"
	// Unfinished was cut off by an interrupt.
	Unfinished = "unfinished"
)

var errBodyTooLarge = errors.New("the body is too large")

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func failed(err error) Outcome { return Outcome{Failure: kindOf(err)} }

func kindOf(err error) string {
	op, onNetwork := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errBodyTooLarge):
		return BodyTooLarge
	case errors.Is(err, errNoHTTP2) || strings.Contains(err.Error(), "no application protocol") ||
		strings.Contains(err.Error(), "looked like an HTTP/1.1 header"):
		return NoHTTP2
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		return FileLimit
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return NoPorts
	case is[*net.DNSError](err):
		return DNS
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, syscall.ECONNREFUSED) || onNetwork && strings.Contains(err.Error(), "refused"):
		return Refused
	case is[*tls.CertificateVerificationError](err) || is[tls.RecordHeaderError](err) ||
		strings.Contains(err.Error(), "tls: "):
		return TLS
	case onNetwork && op.Op == "dial" && !errors.Is(err, syscall.ECONNRESET):
		return Unreachable
	case onNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.Contains(err.Error(), "stream error") || strings.Contains(err.Error(), "GOAWAY"):
		return Reset
	}
	return Malformed
}

// answers are made once: a string for each request would be its only allocation.
var answers = func() (all [1000]Outcome) {
	for status := range all {
		all[status].Status = strconv.Itoa(status)
		if status < 200 || status >= 400 {
			all[status].Failure = "status-" + all[status].Status
		}
	}
	return all
}()

func answered(status int) Outcome {
	if status < 100 || status >= len(answers) {
		return Outcome{Failure: Malformed}
	}
	return answers[status]
}
