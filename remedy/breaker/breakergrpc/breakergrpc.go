// Package breakergrpc puts a [breaker.Breaker] around gRPC calls.
//
// A rejected call fails with the code Unavailable, and on the client it matches
// [breaker.ErrOpen]. The codes Unknown, Internal, Unavailable, DeadlineExceeded,
// ResourceExhausted and DataLoss are failures; the others are answers.
//
// Do not use it for a service that only streams. A stream's length says nothing
// about health, so streams are refused while the breaker is open, but never counted.
package breakergrpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/contend/contend/remedy/breaker"
)

// UnaryClient guards a client's calls with b.
func UnaryClient(b *breaker.Breaker) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		return guard(ctx, b, func() error { return invoke(ctx, method, req, reply, cc, opts...) })
	}
}

// UnaryServer guards a server's handlers with b.
func UnaryServer(b *breaker.Breaker) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
		err = guard(ctx, b, func() (err error) {
			reply, err = handle(ctx, req)
			return err
		})
		return reply, err
	}
}

// StreamClient refuses a client's new streams while b is open.
func StreamClient(b *breaker.Breaker) grpc.StreamClientInterceptor {
	return func(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		if b.State() == breaker.Open {
			return nil, rejection{}
		}
		return open(ctx, desc, cc, method, opts...)
	}
}

// StreamServer refuses a server's new streams while b is open.
func StreamServer(b *breaker.Breaker) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		if b.State() == breaker.Open {
			return rejection{}
		}
		return handle(server, stream)
	}
}

func guard(ctx context.Context, b *breaker.Breaker, call func() error) (err error) {
	called := false
	_ = b.Do(ctx, func(context.Context) error {
		called = true
		if err = call(); isFailure(err) || ctx.Err() != nil {
			return err
		}
		return nil
	})
	switch {
	case called:
		return err
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	}
	return rejection{}
}

func isFailure(err error) bool {
	switch status.Code(err) {
	case codes.Unknown, codes.Internal, codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.DataLoss:
		return true
	}
	return false
}

type rejection struct{}

func (rejection) Error() string { return breaker.ErrOpen.Error() }
func (rejection) Unwrap() error { return breaker.ErrOpen }

func (r rejection) GRPCStatus() *status.Status { return status.New(codes.Unavailable, r.Error()) }
