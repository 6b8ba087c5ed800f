package traffic

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contend/contend/internal/plaintext"
	"github.com/contend/contend/internal/subject/traffic/template"
)

// A message is a target that is ready to be sent, in any protocol. Without
// --template, its templates are fixed text.
type message struct {
	Target
	uri    template.Template // the path and the query
	host   template.Template
	fields []field // the other headers, with those that we add
	body   template.Template
}

type field struct {
	name  string
	value template.Template
}

// A composer turns targets into messages.
type composer struct {
	compiler *template.Compiler // nil if nothing is a template
	// bodies keeps the targets that share a body from copying it.
	bodies map[bodyKey]template.Template
	// suspect is set if something that is sent as it stands looks like a template.
	suspect bool
}

type bodyKey struct {
	start       *byte
	contentType string
}

func (c *composer) compose(t Target) (m message, err error) {
	m.Target = t
	if t.URL != nil {
		uri := t.URL.RequestURI()
		if c.compiler != nil {
			uri = decodePlaceholders(uri)
		}
		if m.uri, err = c.compile("", uri, template.URI); err != nil {
			return m, fmt.Errorf("%s: %w", t.source.request, err)
		}
		m.host = template.Fixed([]byte(t.URL.Host))
	}
	if err := c.addHeaders(&m); err != nil {
		return m, err
	}
	if m.body, err = c.compileBody(t); err != nil {
		return m, fmt.Errorf("%s: %w", t.bodySource(), err)
	}
	return m, nil
}

func (t Target) bodySource() string { return cmp.Or(t.source.body, t.source.request+": its body") }

func (c *composer) compile(name, text string, format template.Format) (template.Template, error) {
	if c.compiler != nil {
		return c.compiler.Compile(name, text, format)
	}
	c.suspect = c.suspect || template.Suspect([]byte(decodePlaceholders(text)))
	return template.Fixed([]byte(text)), nil
}

func (c *composer) addHeaders(m *message) error {
	for _, name := range slices.Sorted(maps.Keys(m.Header)) {
		for i, text := range m.Header[name] {
			value, err := c.compile(fmt.Sprint(name, ":", i), text, template.Header)
			if err != nil {
				return fmt.Errorf("%s: %w", cmp.Or(m.source.headers[name], "the header "+name), err)
			}
			switch lower := strings.ToLower(name); {
			case lower == "content-length" || lower == "transfer-encoding" || lower == "trailer":
				// The protocol frames the body.
			case text == "" && (lower == "host" || lower == "user-agent"):
			case lower == "host":
				m.host = value
			default:
				m.fields = append(m.fields, field{name, value})
			}
		}
	}
	if _, given := lookUp(m.Header, "User-Agent"); !given {
		m.fields = append(m.fields, field{"User-Agent", template.Fixed([]byte("contend"))})
	}
	if _, given := lookUp(m.Header, "Authorization"); !given && m.URL != nil && m.URL.User != nil {
		password, _ := m.URL.User.Password()
		basic := base64.StdEncoding.AppendEncode([]byte("Basic "), []byte(m.URL.User.Username()+":"+password))
		m.fields = append(m.fields, field{"Authorization", template.Fixed(basic)})
	}
	return nil
}

func (c *composer) compileBody(t Target) (body template.Template, err error) {
	if len(t.Body) == 0 {
		return body, nil
	}
	contentType, _ := lookUp(t.Header, "Content-Type")
	if t.isGRPC() {
		contentType = "application/json"
	}
	key := bodyKey{&t.Body[0], contentType}
	if body, known := c.bodies[key]; known {
		return body, nil
	}
	body = template.Fixed(t.Body)
	if c.compiler == nil {
		c.suspect = c.suspect || template.Suspect(t.Body)
	}
	if c.compiler != nil || t.isGRPC() {
		text, notText := plaintext.Decode(t.Body)
		switch {
		case notText != nil && (t.isGRPC() || template.Suspect(bytes.ReplaceAll(text, []byte{0}, nil))):
			return body, notText
		case notText != nil: // an upload, which is sent as it is
		case c.compiler != nil && bytes.Contains(text, []byte("{{")):
			body, err = c.compiler.Compile("body", string(text), template.BodyFormat(contentType, string(text)))
		case t.isGRPC():
			body = template.Fixed(text)
		}
	}
	if err == nil {
		c.bodies[key] = body
	}
	return body, err
}

// serverName is the name that TLS asks for.
func (m *message) serverName() string {
	if m.host.Varies() {
		return m.URL.Hostname()
	}
	named := *m.URL
	named.Host = string(m.host.Text(template.Draw{}))
	return named.Hostname()
}
