// Package protoschema describes gRPC methods, from files or through a server's
// reflection, and turns their messages to and from JSON.
//
// Servers often lack a file that they import, above all a file of options. That
// is an error only for a message that needs one of its types.
package protoschema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// A Schema is a set of descriptors. One that has a server grows as types are
// needed. It is safe for concurrent use.
type Schema struct {
	server *server // nil if files were given

	mu       sync.Mutex
	set      descriptorpb.FileDescriptorSet
	has      map[string]bool   // by the file's name
	declared map[string]string // the file of each message and enum
	missing  []string          // imports that could not be had
	linked   *protoregistry.Files
}

func newSchema() *Schema {
	return &Schema{has: map[string]bool{}, declared: map[string]string{}, linked: new(protoregistry.Files)}
}

// Reflect returns a schema that asks a server. Each question has the header, and may take this long.
func Reflect(conn *grpc.ClientConn, header metadata.MD, timeout time.Duration) *Schema {
	s := newSchema()
	s.server = &server{conn: conn, header: header, timeout: timeout, asked: map[question]error{}}
	return s
}

func (s *Schema) add(file *descriptorpb.FileDescriptorProto) {
	if s.has[file.GetName()] {
		return
	}
	s.has[file.GetName()], s.set.File = true, append(s.set.File, file)
	declared, _ := typesOf(file)
	for _, name := range declared {
		s.declared[name] = file.GetName()
	}
}

// typesOf lists the full names of the types that a file declares, and of those that it uses.
func typesOf(file *descriptorpb.FileDescriptorProto) (declared, used []string) {
	var walk func(string, []*descriptorpb.DescriptorProto, []*descriptorpb.EnumDescriptorProto)
	walk = func(scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
		for _, enum := range enums {
			declared = append(declared, scope+enum.GetName())
		}
		for _, message := range messages {
			declared = append(declared, scope+message.GetName())
			for _, field := range message.GetField() {
				if field.GetTypeName() != "" {
					used = append(used, field.GetTypeName())
				}
			}
			walk(scope+message.GetName()+".", message.GetNestedType(), message.GetEnumType())
		}
	}
	walk(strings.TrimPrefix(file.GetPackage()+".", "."), file.GetMessageType(), file.GetEnumType())
	for _, service := range file.GetService() {
		for _, method := range service.GetMethod() {
			used = append(used, method.GetInputType(), method.GetOutputType())
		}
	}
	for i := range used {
		used[i] = strings.TrimPrefix(used[i], ".")
	}
	return declared, used
}

// link gets what the files import, as far as it can be had, and resolves their names.
func (s *Schema) link(ctx context.Context) error {
	for i := 0; i < len(s.set.File); i++ { // it grows
		file, complete := s.set.File[i], true
		for _, name := range file.GetDependency() {
			complete = s.obtain(ctx, name) && complete
		}
		if !complete {
			s.importByType(ctx, file)
		}
	}
	linked, err := protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&s.set)
	if err == nil {
		s.linked = linked
	}
	return err
}

// obtain reports whether the schema has a file, once it has looked for it.
func (s *Schema) obtain(ctx context.Context, name string) bool {
	if !s.has[name] {
		_ = s.ask(ctx, question{file: name}) // whatever the reason, it is missing
	}
	if !s.has[name] && strings.HasPrefix(name, "google/protobuf/") {
		if own, err := protoregistry.GlobalFiles.FindFileByPath(name); err == nil {
			s.addWithImports(own)
		}
	}
	if !s.has[name] && !slices.Contains(s.missing, name) {
		s.missing = append(s.missing, name)
	}
	return s.has[name]
}

// importByType finds the types of a file that was registered under another path than it is imported by.
func (s *Schema) importByType(ctx context.Context, file *descriptorpb.FileDescriptorProto) {
	_, used := typesOf(file)
	for _, name := range used {
		if s.declared[name] == "" {
			_ = s.ask(ctx, question{symbol: name}) // if it stays unknown, only a message that has it fails
		}
		if home := s.declared[name]; home != "" && home != file.GetName() && !slices.Contains(file.Dependency, home) {
			file.Dependency = append(file.Dependency, home)
		}
	}
}

// ask adds the files that the server gives, if there is a server.
func (s *Schema) ask(ctx context.Context, q question) error {
	if s.server == nil {
		return errNotFound
	}
	files, err := s.server.ask(ctx, q)
	for _, file := range files {
		s.add(file)
	}
	return err
}

// find asks the server for a name that is not known yet.
func (s *Schema) find(ctx context.Context, name protoreflect.FullName) (protoreflect.Descriptor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found, err := s.linked.FindDescriptorByName(name); err == nil {
		return found, nil
	}
	if err := s.ask(ctx, question{symbol: string(name)}); err != nil {
		return nil, err
	}
	if err := s.link(ctx); err != nil {
		return nil, err
	}
	found, err := s.linked.FindDescriptorByName(name)
	if err != nil {
		return nil, errNotFound
	}
	return found, nil
}

// Method finds a unary method, given as pkg.Service/Method.
func (s *Schema) Method(ctx context.Context, call string) (*Method, error) {
	call = strings.TrimPrefix(call, "/")
	cut := strings.LastIndexAny(call, "/.")
	if cut <= 0 {
		return nil, errors.New("name the method with --call pkg.Service/Method")
	}
	name := call[:cut]
	found, err := s.find(ctx, protoreflect.FullName(name))
	service, isService := found.(protoreflect.ServiceDescriptor)
	switch {
	case err != nil && !errors.Is(err, errNotFound):
		return nil, err
	case !isService && s.server != nil:
		return nil, fmt.Errorf("the server has no service %s; write its name with its package", name)
	case !isService:
		return nil, fmt.Errorf("there is no service %s; write its name with its package", name)
	}
	method := service.Methods().ByName(protoreflect.Name(call[cut+1:]))
	if method == nil {
		var names []string
		for i := range service.Methods().Len() {
			names = append(names, string(service.Methods().Get(i).Name()))
		}
		return nil, fmt.Errorf("%s has no method %s; it has %s", name, call[cut+1:], strings.Join(names, ", "))
	}
	if method.IsStreamingClient() || method.IsStreamingServer() {
		return nil, fmt.Errorf("%s is a stream; load sends unary calls only", call)
	}
	return &Method{Path: fmt.Sprintf("/%s/%s", name, method.Name()), schema: s, descriptor: method}, nil
}

// lacks explains a type that is not described.
func (s *Schema) lacks(name protoreflect.FullName) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := strings.Join(s.missing, ", ")
	if s.server == nil {
		return fmt.Errorf("%s is not described, for lack of %s; a protoset needs --include_imports", name, files)
	}
	return fmt.Errorf("the server does not describe %s, for lack of %s; give --proto or --protoset", name, files)
}
