package traffic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A Target is a request to send again and again.
type Target struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	Weight int

	line int // in a targets file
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
		return nil, errors.New("the URL's query has a space; write it as %20")
	}
	return u, nil
}

// parsePath checks an address that has no host yet.
func parsePath(text string) (*url.URL, error) {
	u, err := ParseURL("http://host"+text, "http")
	if err == nil {
		u.Scheme, u.Host = "", ""
	}
	return u, err
}

// AddHeader reads a line such as "Name: value".
func AddHeader(header http.Header, line string) error {
	name, value, ok := strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	if !ok || !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("the header %.20q is not written as 'Name: value'", strings.SplitN(name, " ", 2)[0])
	}
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the header %s has a line break or a control character", name)
	}
	header.Add(name, strings.TrimSpace(value))
	return nil
}

// CheckMethod refuses what could not be the first word of a request.
func CheckMethod(method string) error {
	if !httpguts.ValidHeaderFieldName(method) {
		return fmt.Errorf("%.20q is not a method, such as GET or POST", method)
	}
	return nil
}

func (t Target) request(ctx context.Context) *http.Request {
	r := &http.Request{
		Method: t.Method, URL: t.URL, Header: t.Header.Clone(), Host: cmp.Or(t.Header.Get("Host"), t.URL.Host),
	}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	if _, given := r.Header["User-Agent"]; !given {
		r.Header.Set("User-Agent", "contend")
	}
	if user := t.URL.User; user != nil && r.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		r.SetBasicAuth(user.Username(), password)
	}
	if len(t.Body) > 0 {
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(t.Body)), int64(len(t.Body))
	}
	return r.WithContext(ctx)
}

// Shown is an address without the parts that may hold credentials.
func Shown(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
