package template

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A Format is the language of a template, which decides how its values are escaped.
type Format int

// The formats.
const (
	Plain Format = iota
	URI          // a path and a query
	Header
	JSON
	XML
	Form
)

// BodyFormat goes by a body's media type, or if that says nothing, by how the body begins.
func BodyFormat(contentType, body string) Format {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	switch body = strings.TrimSpace(body); {
	case strings.Contains(media, "json"):
		return JSON
	case strings.Contains(media, "xml") || strings.Contains(media, "html"):
		return XML
	case strings.Contains(media, "x-www-form-urlencoded"):
		return Form
	case strings.HasPrefix(body, "[") || strings.HasPrefix(body, "{") && !strings.HasPrefix(body, "{{"):
		return JSON
	case strings.HasPrefix(body, "<"):
		return XML
	}
	return Plain
}

// A place is where in its format a placeholder stands.
type place int

const (
	inText place = iota
	inPath
	inQuery
	inHeader
	inJSON // outside a string
	inJSONString
	inXML
	inForm
)

// A cursor follows the fixed text of a template, to tell each placeholder's place.
type cursor struct {
	format                       Format
	pastQuestionMark             bool
	betweenQuotes, pastBackslash bool
}

func (c *cursor) pass(text string) {
	for _, char := range []byte(text) {
		switch {
		case c.pastBackslash:
			c.pastBackslash = false
		case char == '\\' && c.format == JSON:
			c.pastBackslash = true
		case char == '"':
			c.betweenQuotes = !c.betweenQuotes
		case char == '?':
			c.pastQuestionMark = true
		}
	}
}

func (c *cursor) place() place {
	switch {
	case c.format == URI && c.pastQuestionMark:
		return inQuery
	case c.format == URI:
		return inPath
	case c.format == Header:
		return inHeader
	case c.format == JSON && c.betweenQuotes:
		return inJSONString
	case c.format == JSON:
		return inJSON
	case c.format == XML:
		return inXML
	case c.format == Form:
		return inForm
	}
	return inText
}

// escape makes text stay text in a place.
func (p place) escape(text string) string {
	var escaped bytes.Buffer
	switch p {
	case inPath:
		return url.PathEscape(text)
	case inQuery, inForm:
		return url.QueryEscape(text)
	case inJSONString:
		encoder := json.NewEncoder(&escaped)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // a string always encodes
		return string(escaped.Bytes()[len(`"`) : escaped.Len()-len("\"\n")])
	case inXML:
		_ = xml.EscapeText(&escaped, []byte(text)) // a buffer takes everything
		return escaped.String()
	}
	return text
}

// admit refuses text, as it would be sent, that would break what surrounds it.
func (p place) admit(text string) error {
	switch p {
	case inPath, inQuery:
		blank := func(char rune) bool { return char <= ' ' || char == '#' || char == 0x7f }
		if _, err := url.PathUnescape(text); err != nil || strings.ContainsFunc(text, blank) {
			return errors.New("is not valid in a URL as it stands; csv in place of raw would escape it")
		}
	case inHeader:
		if !httpguts.ValidHeaderFieldValue(text) {
			return errors.New("has a line break or a control character, which a header cannot hold")
		}
	case inJSON:
		if !json.Valid([]byte(text)) {
			return errors.New("is not a JSON value, such as 12 or true; to send a string, put the placeholder in quotes")
		}
	}
	return nil
}
