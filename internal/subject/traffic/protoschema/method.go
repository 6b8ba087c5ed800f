package protoschema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A Method is a unary gRPC method.
type Method struct {
	Path       string // as in /pkg.Service/Method
	schema     *Schema
	descriptor protoreflect.MethodDescriptor
}

// Split cuts JSON that holds several requests, in an array or one after the
// other. Anything else is one request, whose faults Encode will name.
func (m *Method) Split(text []byte) [][]byte {
	var values []json.RawMessage
	for in := json.NewDecoder(bytes.NewReader(text)); len(bytes.TrimSpace(text[in.InputOffset():])) > 0; {
		var value json.RawMessage
		if in.Decode(&value) != nil {
			return [][]byte{text}
		}
		values = append(values, value)
	}
	name := m.descriptor.Input().FullName()
	if len(values) == 1 && name != "google.protobuf.ListValue" && name != "google.protobuf.Value" {
		var elements []json.RawMessage
		if json.Unmarshal(values[0], &elements) != nil {
			return [][]byte{text}
		}
		values = elements
	}
	if len(values) == 0 {
		return [][]byte{text}
	}
	requests := make([][]byte, len(values))
	for i, value := range values {
		requests[i] = value
	}
	return requests
}

// Encode turns a request from JSON into its bytes on the wire. No text is the empty message.
func (m *Method) Encode(ctx context.Context, text []byte) ([]byte, error) {
	input := m.descriptor.Input()
	message := dynamicpb.NewMessage(input)
	if len(bytes.TrimSpace(text)) > 0 {
		if err := (protojson.UnmarshalOptions{Resolver: resolver{ctx, m.schema}}).Unmarshal(text, message); err != nil {
			return nil, errors.Join(fmt.Errorf("it is not a %s: %w", input.FullName(), err), m.described(input))
		}
	}
	return proto.Marshal(message)
}

// Decode turns a reply into JSON without spaces. Fields at their default are left out.
func (m *Method) Decode(ctx context.Context, data []byte) ([]byte, error) {
	message, types := dynamicpb.NewMessage(m.descriptor.Output()), resolver{ctx, m.schema}
	if err := (proto.UnmarshalOptions{Resolver: types}).Unmarshal(data, message); err != nil {
		return nil, err
	}
	text, err := protojson.MarshalOptions{Resolver: types}.Marshal(message)
	if err != nil {
		return nil, err
	}
	// protojson varies its spaces on purpose.
	var compact bytes.Buffer
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}

// CanDecode says why Decode would leave out a part of a reply, if it would.
func (m *Method) CanDecode() error { return m.described(m.descriptor.Output()) }

// described reports a type within a message that has no description.
func (m *Method) described(root protoreflect.MessageDescriptor) error {
	seen := map[protoreflect.FullName]bool{root.FullName(): true}
	for queue := []protoreflect.MessageDescriptor{root}; len(queue) > 0; queue = queue[1:] {
		message := queue[0]
		if message.IsPlaceholder() {
			return m.schema.lacks(message.FullName())
		}
		for i := range message.Fields().Len() {
			if inner := message.Fields().Get(i).Message(); inner != nil && !seen[inner.FullName()] {
				seen[inner.FullName()], queue = true, append(queue, inner)
			}
		}
	}
	return nil
}

// A resolver finds the types that an Any or an extension names, during one call.
type resolver struct {
	ctx    context.Context
	schema *Schema
}

func (r resolver) FindMessageByName(name protoreflect.FullName) (protoreflect.MessageType, error) {
	found, _ := r.schema.find(r.ctx, name)
	if message, ok := found.(protoreflect.MessageDescriptor); ok {
		return dynamicpb.NewMessageType(message), nil
	}
	return protoregistry.GlobalTypes.FindMessageByName(name) // the well-known ones
}

func (r resolver) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	return r.FindMessageByName(protoreflect.FullName(url[strings.LastIndex(url, "/")+1:]))
}

func (r resolver) FindExtensionByName(name protoreflect.FullName) (protoreflect.ExtensionType, error) {
	return r.extensions().FindExtensionByName(name)
}

func (r resolver) FindExtensionByNumber(
	message protoreflect.FullName, number protoreflect.FieldNumber,
) (protoreflect.ExtensionType, error) {
	return r.extensions().FindExtensionByNumber(message, number)
}

func (r resolver) extensions() *dynamicpb.Types {
	r.schema.mu.Lock()
	defer r.schema.mu.Unlock()
	return dynamicpb.NewTypes(r.schema.linked)
}
