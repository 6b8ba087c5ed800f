package protoschema

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/contend/contend/internal/plaintext"
)

// Files name the .proto files and descriptor sets that describe methods.
type Files struct{ Protos, Protosets, Includes []string }

// Given reports whether there are any.
func (f Files) Given() bool { return len(f.Protos)+len(f.Protosets) > 0 }

// Read needs no server.
func (f Files) Read(ctx context.Context) (*Schema, error) {
	s := newSchema()
	for _, path := range f.Protos {
		if err := s.compile(ctx, path, f.Includes); err != nil {
			return nil, fmt.Errorf("--proto %s: %w", path, err)
		}
	}
	for _, path := range f.Protosets {
		if err := s.load(path); err != nil {
			return nil, err
		}
	}
	return s, s.link(ctx)
}

func (s *Schema) compile(ctx context.Context, path string, includes []string) error {
	open := func(path string) (io.ReadCloser, error) {
		text, err := plaintext.ReadFile(path)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	folders := slices.Concat([]string{filepath.Dir(path)}, includes, []string{"."})
	resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: folders, Accessor: open})
	files, err := (&protocompile.Compiler{Resolver: resolver}).Compile(ctx, filepath.Base(path))
	if err == nil {
		s.addWithImports(files[0])
	}
	return err
}

func (s *Schema) addWithImports(file protoreflect.FileDescriptor) {
	for i := range file.Imports().Len() {
		if imported := file.Imports().Get(i); !s.has[imported.Path()] {
			s.addWithImports(imported.FileDescriptor)
		}
	}
	s.add(protodesc.ToFileDescriptorProto(file))
}

func (s *Schema) load(path string) error {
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
	return nil
}
