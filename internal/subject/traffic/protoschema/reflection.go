package protoschema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

var errNotFound = errors.New("not found")

// A server is asked through its reflection service.
type server struct {
	conn    *grpc.ClientConn
	header  metadata.MD
	timeout time.Duration
	// asked keeps a reply that recurs under load from asking each time.
	asked map[question]error
}

// A question asks for a file by its name, or for the one that declares a symbol.
type question struct{ file, symbol string }

// ask gives a question's files only the first time.
func (s *server) ask(ctx context.Context, q question) (files []*descriptorpb.FileDescriptorProto, err error) {
	if err, again := s.asked[q]; again {
		return nil, err
	}
	// The two versions of the protocol have the same messages.
	for _, version := range []string{"v1", "v1alpha"} {
		if files, err = s.askIn(ctx, version, q); status.Code(err) != codes.Unimplemented {
			break
		}
	}
	switch status.Code(err) {
	case codes.OK:
	case codes.Unimplemented:
		err = errors.New("the server has no reflection; describe the call with --proto or --protoset")
	case codes.NotFound:
		err = errNotFound
	default:
		err = fmt.Errorf("asking the server for %s: %s", cmp.Or(q.file, q.symbol), status.Convert(err).Message())
	}
	s.asked[q] = err
	return files, err
}

func (s *server) askIn(ctx context.Context, version string, q question) ([]*descriptorpb.FileDescriptorProto, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	stream, err := s.conn.NewStream(metadata.NewOutgoingContext(ctx, s.header),
		&grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return nil, err
	}
	var request reflection.ServerReflectionRequest
	if q.file != "" {
		request.MessageRequest = &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: q.file}
	} else {
		request.MessageRequest = &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: q.symbol}
	}
	_ = stream.SendMsg(&request) // the reason for a failure comes with the reply
	var reply reflection.ServerReflectionResponse
	if err := stream.RecvMsg(&reply); err != nil {
		return nil, err
	}
	if failure := reply.GetErrorResponse(); failure != nil {
		return nil, status.Error(codes.Code(failure.GetErrorCode()), failure.GetErrorMessage())
	}
	var files []*descriptorpb.FileDescriptorProto
	for _, data := range reply.GetFileDescriptorResponse().GetFileDescriptorProto() {
		file := &descriptorpb.FileDescriptorProto{}
		if err := proto.Unmarshal(data, file); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
