package traffic

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/metadata"

	"github.com/contend/contend/internal/subject/traffic/protoschema"
	"github.com/contend/contend/internal/subject/traffic/template"
)

// leastRehearsals of a call that varies are encoded before any is sent.
const leastRehearsals = 100

// A call is a message for a gRPC method. What does not vary is encoded once.
type call struct {
	*message
	method  *protoschema.Method
	header  metadata.MD // nil if it varies
	encoded [][]byte    // the requests, which take turns; nil if they vary
}

// newCall checks a message against its method's description, with every row of the table.
func newCall(
	ctx context.Context, m *message, schema *protoschema.Schema, checks checker, table *template.Table,
) (c call, err error) {
	c.message = m
	if c.method, err = schema.Method(ctx, m.URL.Path); err != nil {
		return c, err
	}
	if err := c.method.CanDecode(); err != nil && len(checks.patterns) > 0 {
		return c, fmt.Errorf("the replies of %s cannot be checked: %w", m.URL.Path[1:], err)
	}
	if !slices.ContainsFunc(m.fields, func(f field) bool { return f.value.Varies() }) {
		if c.header, err = m.metadata(template.Draw{}); err != nil {
			return c, err
		}
	}
	if !m.body.Varies() {
		if c.encoded, err = c.encodeAll(ctx, template.Draw{}); err != nil {
			return c, err
		}
	}
	if c.header != nil && c.encoded != nil {
		return c, nil
	}
	return c, c.rehearse(ctx, table)
}

func (c *call) rehearse(ctx context.Context, table *template.Table) error {
	rows := 0
	if table != nil {
		rows = table.Rows()
	}
	for turn := range int64(max(rows, leastRehearsals)) {
		draw := template.Draw{Number: turn, Turn: turn}
		_, err := c.metadata(draw)
		if err == nil && c.encoded == nil {
			_, err = c.encodeAll(ctx, draw)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && rows > 0:
			return fmt.Errorf("with %s: %w", table.Source(draw), err)
		case err != nil:
			return err
		}
	}
	return nil
}

func (c *call) encodeAll(ctx context.Context, draw template.Draw) (all [][]byte, err error) {
	texts := c.method.Split(c.body.Text(draw))
	for i, text := range texts {
		request, err := c.method.Encode(ctx, text)
		if err != nil && len(texts) > 1 {
			err = fmt.Errorf("message %d: %w", i+1, err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.bodySource(), err)
		}
		all = append(all, request)
	}
	return all, nil
}

// request is what one call sends.
func (c *call) request(ctx context.Context, draw template.Draw) (header metadata.MD, request []byte, err error) {
	if header = c.header; header == nil {
		if header, err = c.metadata(draw); err != nil {
			return nil, nil, err
		}
	}
	if c.encoded != nil {
		return header, c.encoded[draw.Turn%int64(len(c.encoded))], nil
	}
	texts := c.method.Split(c.body.Text(draw))
	request, err = c.method.Encode(ctx, texts[draw.Turn%int64(len(texts))])
	return header, request, err
}

// metadata is a message's headers. One whose name ends in -bin is written in base64, as it is on the wire.
func (m *message) metadata(draw template.Draw) (metadata.MD, error) {
	header := metadata.MD{}
	for _, f := range m.fields {
		name, value := strings.ToLower(f.name), string(f.value.Text(draw))
		switch {
		case name == "user-agent": // it belongs to the channel
			continue
		case strings.HasSuffix(name, "-bin"):
			data, err := base64.RawStdEncoding.DecodeString(standardBase64.Replace(value))
			if err != nil {
				return nil, fmt.Errorf("the header %s is binary, so write its value in base64", f.name)
			}
			value = string(data)
		case strings.ContainsFunc(value, func(char rune) bool { return char < ' ' || char > '~' }):
			return nil, fmt.Errorf("the header %s is not ASCII, as gRPC needs; send it in base64, as %[1]s-bin", f.name)
		}
		header.Append(name, value)
	}
	return header, nil
}

// standardBase64 takes either alphabet, with or without padding.
var standardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")
