package traffic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/contend/contend/internal/plaintext"
)

// A schema collects file descriptors, each once.
type schema struct {
	set  descriptorpb.FileDescriptorSet
	seen map[string]bool
}

func (s *schema) add(file *descriptorpb.FileDescriptorProto) {
	if !s.seen[file.GetName()] {
		s.seen[file.GetName()], s.set.File = true, append(s.set.File, file)
	}
}

func (c Schema) describe(
	ctx context.Context, conn *grpc.ClientConn, call string,
) (protoreflect.MethodDescriptor, *protoregistry.Files, error) {
	full := strings.TrimPrefix(call, "/")
	cut := strings.LastIndexAny(full, "/.")
	if cut <= 0 {
		return nil, nil, errors.New("name the method with --call pkg.Service/Method")
	}
	name, s := full[:cut], &schema{seen: map[string]bool{}}
	err := errors.Join(s.compile(ctx, c.Protos, c.Includes), s.load(c.Protosets))
	if len(c.Protos)+len(c.Protosets) == 0 {
		err = s.reflect(ctx, conn, name)
	}
	if err != nil {
		return nil, nil, err
	}
	files, err := protodesc.NewFiles(&s.set)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; a protoset needs --include_imports", err)
	}
	found, _ := files.FindDescriptorByName(protoreflect.FullName(name))
	service, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		return nil, nil, fmt.Errorf("there is no service %s; write its name with its package", name)
	}
	method := service.Methods().ByName(protoreflect.Name(full[cut+1:]))
	if method == nil {
		var names []string
		for i := range service.Methods().Len() {
			names = append(names, string(service.Methods().Get(i).Name()))
		}
		return nil, nil, fmt.Errorf("%s has no method %s; it has %s", name, full[cut+1:], strings.Join(names, ", "))
	}
	if method.IsStreamingClient() || method.IsStreamingServer() {
		return nil, nil, fmt.Errorf("%s is a stream; load sends unary calls only", full)
	}
	return method, files, nil
}

func (s *schema) compile(ctx context.Context, paths, includes []string) error {
	var walk func(protoreflect.FileDescriptor)
	walk = func(file protoreflect.FileDescriptor) {
		for i := range file.Imports().Len() {
			if imported := file.Imports().Get(i); !s.seen[imported.Path()] {
				walk(imported.FileDescriptor)
			}
		}
		s.add(protodesc.ToFileDescriptorProto(file))
	}
	open := func(path string) (io.ReadCloser, error) {
		text, err := plaintext.ReadFile(path)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	for _, path := range paths {
		folders := slices.Concat([]string{filepath.Dir(path)}, includes, []string{"."})
		resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: folders, Accessor: open})
		files, err := (&protocompile.Compiler{Resolver: resolver}).Compile(ctx, filepath.Base(path))
		if err != nil {
			return fmt.Errorf("--proto %s: %w", path, err)
		}
		walk(files[0])
	}
	return nil
}

func (s *schema) load(paths []string) error {
	for _, path := range paths {
		var set descriptorpb.FileDescriptorSet
		data, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("--protoset: %w", err)
		}
		if proto.Unmarshal(data, &set) != nil || len(set.GetFile()) == 0 {
			return fmt.Errorf("--protoset %s is not a descriptor set; "+
				"make one with 'protoc --descriptor_set_out --include_imports'", path)
		}
		for _, file := range set.GetFile() {
			s.add(file)
		}
	}
	return nil
}

// reflect asks in both versions of the protocol, whose messages are alike.
func (s *schema) reflect(ctx context.Context, conn *grpc.ClientConn, service string) (err error) {
	for _, version := range []string{"v1", "v1alpha"} {
		err = s.ask(ctx, conn, version, service)
		if status.Code(err) != codes.Unimplemented {
			break
		}
	}
	switch status.Code(err) {
	case codes.OK:
		return nil
	case codes.Unimplemented:
		return errors.New("the server has no reflection; describe the call with --proto or --protoset")
	case codes.NotFound:
		return fmt.Errorf("the server has no service %s; write its name with its package", service)
	}
	return fmt.Errorf("asking the server for %s: %s", service, status.Convert(err).Message())
}

func (s *schema) ask(ctx context.Context, conn *grpc.ClientConn, version, service string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return err
	}
	fetch := func(request *reflection.ServerReflectionRequest) error {
		var reply reflection.ServerReflectionResponse
		_ = stream.SendMsg(request) // the reason for a failure comes with the reply
		if err := stream.RecvMsg(&reply); err != nil {
			return err
		}
		if failure := reply.GetErrorResponse(); failure != nil {
			return status.Error(codes.Code(failure.GetErrorCode()), failure.GetErrorMessage())
		}
		for _, data := range reply.GetFileDescriptorResponse().GetFileDescriptorProto() {
			file := &descriptorpb.FileDescriptorProto{}
			if err := proto.Unmarshal(data, file); err != nil {
				return err
			}
			s.add(file)
		}
		return nil
	}
	err = fetch(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service},
	})
	// Some servers send a file without those that it imports.
	for i := 0; err == nil && i < len(s.set.File); i++ {
		for _, name := range s.set.File[i].GetDependency() {
			if err == nil && !s.seen[name] {
				err = fetch(&reflection.ServerReflectionRequest{
					MessageRequest: &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name},
				})
			}
		}
	}
	return err
}
