package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/contend/contend/internal/subject/traffic/template"
)

// methodGRPC marks a target as a gRPC call, where its address does not.
const methodGRPC = "GRPC"

// A Target is a request to send again and again.
type Target struct {
	Method string
	URL    *url.URL    // its placeholders are percent-encoded
	Header http.Header // with names as they were written
	Body   []byte
	Weight int
	Name   string // of its group in the results, if not its route

	source source
}

// A source says where the parts of a target were written, for errors.
type source struct {
	request string            // as in "targets.txt: line 3", or a flag
	body    string            // a file or a flag; empty if it stands with the request
	headers map[string]string // by name, of those in a file that have braces
}

func (t Target) isGRPC() bool {
	return t.Method == methodGRPC || t.URL != nil && strings.HasPrefix(t.URL.Scheme, "grpc")
}

// ParseURL checks an address. Its errors do not repeat it, since it may hold credentials.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(text)
	if failure, ok := errors.AsType[*url.Error](err); ok && strings.Contains(text, "://") {
		return nil, fmt.Errorf("the URL is not valid: %w", failure.Err)
	}
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return nil, fmt.Errorf("the URL needs a host and one of the schemes %s, as in %s://localhost:8080/",
			strings.Join(schemes, ", "), schemes[0])
	}
	if port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16); err != nil || port == 0 {
		return nil, fmt.Errorf("the URL's port %s is not from 1 to 65535", u.Port())
	}
	if strings.ContainsAny(u.RawQuery, " \t") {
		if template.Suspect([]byte(u.RawQuery)) {
			return nil, errors.New("the URL's query has a space; if it is in a placeholder, add --template")
		}
		return nil, errors.New("the URL's query has a space; write it as %20")
	}
	return u, nil
}

var (
	placeholder        = regexp.MustCompile(`\{\{.*?\}\}`)
	encodedPlaceholder = regexp.MustCompile(`(?i)%7B%7B.*?(%7D%7D|$)`)
	placeholderInHost  = regexp.MustCompile(`^\w+://[^/?]*%7B%7B`)
)

// encodePlaceholders lets a template pass for a URL, though it has spaces.
func encodePlaceholders(address string) string {
	return placeholder.ReplaceAllStringFunc(address, url.PathEscape)
}

func decodePlaceholders(address string) string {
	return encodedPlaceholder.ReplaceAllStringFunc(address, func(encoded string) string {
		text, err := url.PathUnescape(encoded)
		if err != nil {
			return encoded
		}
		return text
	})
}

// parseURL checks the address of a server under load.
func parseURL(text string) (*url.URL, error) {
	if placeholderInHost.MatchString(text) {
		return nil, errors.New("a placeholder can stand in the path or the query, but not before them")
	}
	return ParseURL(text, "http", "https", "grpc", "grpcs")
}

// parseTarget also takes a path alone, which gets its host later.
func parseTarget(text string) (*url.URL, error) {
	if !strings.HasPrefix(text, "/") {
		return parseURL(text)
	}
	u, err := ParseURL("http://host"+text, "http")
	if err == nil {
		u.Scheme, u.Host = "", ""
	}
	return u, err
}

// AddHeader reads a line such as "Name: value". It keeps the name's case, which some servers mind.
func AddHeader(header http.Header, line string) error {
	name, value, ok := strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	if !ok || !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("the header %.20q is not written as 'Name: value'", strings.SplitN(name, " ", 2)[0])
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the header %s has a line break or a control character", name)
	}
	header[name] = append(header[name], strings.TrimSpace(value))
	return nil
}

// Canonical spells a header's names as net/http looks them up.
func Canonical(header http.Header) http.Header {
	canonical := http.Header{}
	for name, values := range header {
		for _, value := range values {
			canonical.Add(name, value)
		}
	}
	return canonical
}

// lookUp finds a header's first value, however its name is spelled.
func lookUp(header http.Header, name string) (value string, given bool) {
	for written, values := range header {
		if strings.EqualFold(written, name) && len(values) > 0 {
			return values[0], true
		}
	}
	return "", false
}

// CheckMethod refuses what could not be the first word of a request.
func CheckMethod(method string) error {
	if !httpguts.ValidHeaderFieldName(method) {
		return fmt.Errorf("%.20q is not a method, such as GET or POST", method)
	}
	return nil
}

// Shown is an address without the parts that may hold credentials.
func Shown(u *url.URL) string {
	return decodePlaceholders((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String())
}
