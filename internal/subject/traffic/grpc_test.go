package traffic

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
)

// The service imports one file that the server lacks, and one that it has under another path.
var shopFiles = []string{
	`name: "gift.proto" package: "shop" syntax: "proto3"
	 message_type {name: "Gift" field {name: "note" number: 1 type: TYPE_STRING}}`,
	`name: "money.proto" package: "shop" syntax: "proto3"
	 message_type {name: "Money" field {name: "cents" number: 1 type: TYPE_INT32}}`,
	`name: "cart.proto" package: "shop" syntax: "proto3"
	 dependency: ["google/protobuf/any.proto", "lint/options.proto", "common/money.proto"]
	 message_type {name: "Item"
	   field {name: "item_id" number: 1 type: TYPE_INT32}
	   field {name: "extra" number: 2 type: TYPE_MESSAGE type_name: ".google.protobuf.Any"}
	   field {name: "price" number: 3 type: TYPE_MESSAGE type_name: ".shop.Money"}}
	 service {name: "Cart"
	   method {name: "Get" input_type: ".shop.Item" output_type: ".shop.Item"}
	   method {name: "Put" input_type: ".shop.Item" output_type: ".shop.Item"}
	   method {name: "Lint" input_type: ".lint.Rule" output_type: ".lint.Rule"}}`,
}

// lateFiles resolves no name while the files are built, as if each were compiled alone.
type lateFiles struct{ *protoregistry.Files }

func (f lateFiles) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	if name == "shop.Money" {
		return nil, protoregistry.NotFound
	}
	return f.Files.FindDescriptorByName(name)
}

func describeShop(t *testing.T) *protoregistry.Files {
	t.Helper()
	files := new(protoregistry.Files)
	err := files.RegisterFile(anypb.File_google_protobuf_any_proto)
	for _, text := range shopFiles {
		var source descriptorpb.FileDescriptorProto
		var file protoreflect.FileDescriptor
		if err == nil {
			err = prototext.Unmarshal([]byte(text), &source)
		}
		if err == nil {
			file, err = protodesc.FileOptions{AllowUnresolvable: true}.New(&source, lateFiles{files})
		}
		if err == nil {
			err = files.RegisterFile(file)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// serveShop echoes each item, compressed. The header "code" makes it fail, in the words of the header "words".
func serveShop(t *testing.T, got *inbox, options ...grpc.ServerOption) string {
	t.Helper()
	files := describeShop(t)
	found, _ := files.FindDescriptorByName("shop.Item")
	item := found.(protoreflect.MessageDescriptor)
	echo := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		message := dynamicpb.NewMessage(item)
		if err := decode(message); err != nil {
			return nil, err
		}
		header := func(name string) string { return strings.Join(metadata.ValueFromIncomingContext(ctx, name), "") }
		method, _ := grpc.Method(ctx)
		got.add(fmt.Sprintf("%s %v %x", method, message.Get(item.Fields().Get(0)), header("id-bin")))
		var code codes.Code
		if code.UnmarshalJSON([]byte(header("code"))) == nil {
			return nil, status.Error(code, header("words"))
		}
		return message, grpc.SetSendCompressor(ctx, "gzip")
	}
	server := grpc.NewServer(options...)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "shop.Cart", Methods: []grpc.MethodDesc{
		{MethodName: "Get", Handler: echo}, {MethodName: "Put", Handler: echo},
	}}, nil)
	reflectionpb.RegisterServerReflectionServer(server,
		reflection.NewServerV1(reflection.ServerOptions{Services: server, DescriptorResolver: files}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "grpc://" + listener.Addr().String()
}

const get, put = "shop.Cart/Get", "shop.Cart/Put"

func TestSeveralCallsAndBodies(t *testing.T) {
	var got inbox
	address := serveShop(t, &got)
	one, two := `{"item_id": 1}`, `{"itemId": 2}`
	ids, body := writeFile(t, "ids.csv", "id,bytes\n1,AAEC\n2,_w==\n"), writeFile(t, "two.json", "\ufeff"+two)
	for _, test := range []struct {
		spec Spec
		want string
	}{
		{Spec{Calls: []string{get, put}, Bodies: []string{one, two}}, "Get 1 ,Put 2 "},
		{Spec{Calls: []string{get}, Bodies: []string{one, "@" + body}}, "Get 1 ,Get 2 "},
		{Spec{Calls: []string{get}, Bodies: []string{"[" + one + "," + two + "]"}}, "Get 1 ,Get 2 "},
		{Spec{Calls: []string{get}, Bodies: []string{one + "\n" + two}}, "Get 1 ,Get 2 "},
		{Spec{Targets: writeFile(t, "t", "GRPC "+get+"\nid-bin: AAEC\nGRPC "+put+"\n@"+body)}, "Get 0 000102,Put 2 "},
		{Spec{
			Calls: []string{get}, CSV: ids, Bodies: []string{`{"item_id": {{csv id}}}`},
			Header: http.Header{"Id-Bin": {"{{csv bytes}}"}},
		}, "Get 1 000102,Get 2 ff"},
	} {
		s := send(t, test.spec, address, 2)
		if lines := strings.ReplaceAll(strings.Join(got.take(), ","), "/shop.Cart/", ""); lines != test.want || s.OK != 2 {
			t.Errorf("%+v: the server got %q; errors %v", test.spec, lines, s.Failures)
		}
	}
	if routes := open(t, Spec{Calls: []string{get, put}}, address).Mix.Routes; !slices.Equal(routes, []string{get, put}) {
		t.Errorf("the routes are %q", routes)
	}
}

func TestRepliesAreCheckedAsJSONWithTypesFromReflection(t *testing.T) {
	const item = `{"itemId":7,"extra":{"@type":"type.googleapis.com/shop.Gift","note":"a b"},"price":{"cents":5}}`
	address := serveShop(t, &inbox{})
	spec := Spec{Calls: []string{get}, Bodies: []string{item, "{}"}, Checks: Checks{Expect: []string{`^\Q` + item}}}
	if s := send(t, spec, address, 4); s.OK != 2 || s.Checks["--expect-body"] != 2 {
		t.Errorf("got %v, %v", s.Failures, s.Checks)
	}
}

func TestAServersStatusIsItsOwn(t *testing.T) {
	address := serveShop(t, &inbox{}, grpc.MaxRecvMsgSize(200))
	failing := func(code codes.Code, words string, checks Checks) Spec {
		return Spec{Header: http.Header{"code": {fmt.Sprint(int(code))}, "words": {words}}, Checks: checks}
	}
	gift := func(size int) []string {
		return []string{`{"extra": {"@type": "x/shop.Gift", "note": "` + strings.Repeat("x", size) + `"}}`}
	}
	for kind, spec := range map[string]Spec{
		"grpc-DeadlineExceeded":  failing(codes.DeadlineExceeded, "budget spent", Checks{}),
		"grpc-Unavailable":       failing(codes.Unavailable, "upstream handshake failed", Checks{}),
		"grpc-ResourceExhausted": {Bodies: gift(300)},
		BodyTooLarge:             {Bodies: gift(150), MaxBody: 100},
		Check:                    {Checks: Checks{Statuses: []string{"NotFound"}}},
		"": failing(codes.NotFound, "no such item",
			Checks{Statuses: []string{"0,NOT_FOUND,CANCELLED"}, Expect: []string{"^no such"}}),
	} {
		spec.Calls = []string{get}
		want := map[string]int64{kind: 2}
		delete(want, "")
		if s := send(t, spec, address, 2); !maps.Equal(s.Failures, want) {
			t.Errorf("got %v, want %v", s.Failures, want)
		}
	}
}

func TestBadCallsSendNothing(t *testing.T) {
	var got inbox
	address := serveShop(t, &got)
	for want, spec := range map[string]Spec{
		"for lack of lint/options.proto": {Calls: []string{"shop.Cart/Lint"}, Bodies: []string{`{"a": 1}`}},
		"cannot be checked":              {Calls: []string{"shop.Cart/Lint"}, Checks: Checks{Reject: []string{"a"}}},
		"--body: message 2: it is not":   {Calls: []string{get}, Bodies: []string{`[{}, {"a": 1}]`}},
		"write its value in base64":      {Calls: []string{get}, Header: http.Header{"id-bin": {"a b"}}},
		"write codes such as OK":         {Calls: []string{get}, Checks: Checks{Statuses: []string{"200"}}},
		"ids.csv: line 3: --body: it is not a shop.Item": {
			Calls: []string{get}, Bodies: []string{`{"itemId": "{{csv id}}"}`}, CSV: writeFile(t, "ids.csv", "id\n1\nx"),
		},
	} {
		if _, err := tryOpen(t, spec, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if lines := got.take(); len(lines) > 0 {
		t.Errorf("the server got %q", lines)
	}
}
