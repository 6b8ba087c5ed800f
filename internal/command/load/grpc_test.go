package load

import (
	"context"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/contend/contend/internal/subject/traffic"
	"github.com/contend/contend/internal/subject/traffic/protoschema"
)

const check = "grpc.health.v1.Health/Check"

func callOf(method string, bodies ...string) traffic.Spec {
	return traffic.Spec{Calls: []string{method}, Bodies: bodies}
}

type healthServer struct {
	health.UnimplementedHealthServer
	counter
}

func (h *healthServer) Check(
	ctx context.Context, request *health.HealthCheckRequest,
) (*health.HealthCheckResponse, error) {
	h.add(request.GetService() + strings.Join(metadata.ValueFromIncomingContext(ctx, "tenant"), ""))
	if request.GetService() == "gone" {
		return nil, status.Error(codes.NotFound, "gone")
	}
	return &health.HealthCheckResponse{}, nil
}

func serveGRPC(t *testing.T, reflects bool) (*healthServer, []string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, h := grpc.NewServer(), &healthServer{}
	health.RegisterHealthServer(server, h)
	if reflects {
		reflection.Register(server)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return h, []string{"grpc://" + listener.Addr().String()}
}

func TestGRPCFromEachSourceOfDescriptions(t *testing.T) {
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{
		File: []*descriptorpb.FileDescriptorProto{
			protodesc.ToFileDescriptorProto(health.File_grpc_health_v1_health_proto),
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	const source = `syntax = "proto3"; package grpc.health.v1; import "google/protobuf/empty.proto";
		message Ask { string service = 1; } service Health { rpc Check(Ask) returns (google.protobuf.Empty); }`
	for name, schema := range map[string]protoschema.Files{
		"reflection": {},
		"proto":      {Protos: []string{write(t, "a.proto", source)}},
		"protoset":   {Protosets: []string{write(t, "a.pb", string(set))}},
	} {
		h, urls := serveGRPC(t, name == "reflection")
		spec := callOf(check, `{"service": "cart"}`)
		spec.Schema, spec.Header = schema, map[string][]string{"Tenant": {"-7"}}
		step := run(t, Options{URLs: urls, Spec: spec, Requests: 100}).Steps[0]
		h.want(t, map[string]int64{"cart-7": 100})
		if step.OK != 100 {
			t.Errorf("%s: %+v", name, step)
		}
	}
}

func TestGRPCErrors(t *testing.T) {
	h, urls := serveGRPC(t, true)
	_, plain := serveGRPC(t, false)
	for want, opts := range map[string]Options{
		"--call pkg.Service/Method": {URLs: urls},
		"has no service a.B":        {URLs: urls, Spec: callOf("a.B/C")},
		"has no method Chek":        {URLs: urls, Spec: callOf("grpc.health.v1.Health/Chek")},
		"unary calls only":          {URLs: urls, Spec: callOf("grpc.health.v1.Health/Watch")},
		"unknown field":             {URLs: urls, Spec: callOf(check, `{"servise": ""}`)},
		"has no reflection":         {URLs: plain, Spec: callOf(check)},
		"a.proto:1:": {
			URLs: urls, Spec: traffic.Spec{
				Calls: []string{check}, Schema: protoschema.Files{Protos: []string{write(t, "a.proto", "servis {}")}},
			},
		},
	} {
		if _, err := try(t.Context(), t, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	res := run(t, Options{URLs: urls, Spec: callOf(check, `{"service": "gone"}`), Requests: 5})
	h.want(t, map[string]int64{"gone": 5})
	if res.Steps[0].Errors["grpc-NotFound"] != 5 || len(res.Failures) != 1 {
		t.Errorf("got %+v", res)
	}
}
