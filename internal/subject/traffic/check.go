package traffic

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"
	"google.golang.org/grpc/codes"
)

// Checks say what a good reply is.
type Checks struct {
	// Statuses are lists such as 200,3xx,400-404, or for gRPC, OK,NotFound. They replace the usual good ones.
	Statuses []string
	// A body must match every one of Expect, and none of Reject.
	Expect, Reject []string
}

// The names of failed checks, besides those of patterns.
const (
	checkStatus = "--expect-status"
	// A body that cannot be read must not pass for one without the rejected text.
	checkDecoding = "undecodable body"
)

// A checker applies Checks. Its zero value passes every reply.
type checker struct {
	statuses   map[string]bool // nil for the usual ones
	http, grpc bool            // whose statuses they are
	patterns   []pattern
}

type pattern struct {
	*regexp.Regexp
	name   string // the pattern itself may hold a credential
	wanted bool
}

func (c Checks) compile() (k checker, err error) {
	for _, list := range c.Statuses {
		for word := range strings.SplitSeq(list, ",") {
			if err := k.addStatus(strings.TrimSpace(word)); err != nil {
				return k, fmt.Errorf("%s: %w", checkStatus, err)
			}
		}
	}
	return k, errors.Join(k.addPatterns("--expect-body", c.Expect, true), k.addPatterns("--reject-body", c.Reject, false))
}

var statusRange = regexp.MustCompile(`^(?:([1-9]\d\d)(?:-([1-9]\d\d))?|([1-9])[xX]{2})$`)

func (k *checker) addStatus(word string) error {
	if k.statuses == nil {
		k.statuses = map[string]bool{}
	}
	// Other languages write NOT_FOUND and CANCELLED.
	name := strings.NewReplacer("_", "", "LL", "L").Replace(strings.ToUpper(word))
	for code := codes.OK; code <= codes.Unauthenticated; code++ {
		if strings.EqualFold(name, code.String()) || word == strconv.Itoa(int(code)) {
			k.statuses[code.String()], k.grpc = true, true
			return nil
		}
	}
	var first, last string
	switch m := statusRange.FindStringSubmatch(word); {
	case m == nil || m[2] != "" && m[2] < m[1]:
		return fmt.Errorf("%.20q is not a status; write as in 200,3xx,400-404, or for gRPC, OK,NotFound", word)
	case m[3] != "":
		first, last = m[3]+"00", m[3]+"99"
	default:
		first, last = m[1], max(m[1], m[2])
	}
	for _, answer := range answers[100:] {
		if answer.Status >= first && answer.Status <= last {
			k.statuses[answer.Status], k.http = true, true
		}
	}
	return nil
}

func (k *checker) addPatterns(flag string, texts []string, wanted bool) error {
	for i, text := range texts {
		name := flag
		if len(texts) > 1 {
			name += " #" + strconv.Itoa(i+1)
		}
		re, err := regexp.Compile(text)
		switch {
		case err != nil:
			return fmt.Errorf(`%s: %w; to match text as it stands, put \Q before it`, name, err)
		case text == "":
			return fmt.Errorf("%s is empty, so every body would match it", name)
		}
		k.patterns = append(k.patterns, pattern{re, name, wanted})
	}
	return nil
}

// suits refuses statuses of the other protocol, which no reply could have.
func (k *checker) suits(isGRPC bool) error {
	switch {
	case isGRPC && k.http:
		return errors.New(checkStatus + ": for gRPC, write codes such as OK,NotFound")
	case !isGRPC && k.grpc:
		return errors.New(checkStatus + ": for HTTP, write numbers such as 200,3xx")
	}
	return nil
}

// status judges an answer by its status.
func (k *checker) status(o Outcome) Outcome {
	switch {
	case k.statuses == nil || o.Status == "":
	case k.statuses[o.Status]:
		o.Failure = ""
	default:
		o.Failure, o.Check = Check, checkStatus
	}
	return o
}

// needsBody reports whether an answer is still to be judged by its body.
func (k *checker) needsBody(o Outcome) bool { return len(k.patterns) > 0 && o.Failure == "" }

// body judges an answer by its body, or by the error of decoding that.
func (k *checker) body(o Outcome, text []byte, err error) Outcome {
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		o.Failure = BodyTooLarge
	case err != nil:
		o.Failure, o.Check = Check, checkDecoding
	default:
		for _, p := range k.patterns {
			if p.Match(text) != p.wanted {
				o.Failure, o.Check = Check, p.name
				break
			}
		}
	}
	return o
}
