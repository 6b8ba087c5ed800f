package standby

import (
	"context"
	"crypto/sha256"
)

// A Server keeps many workers, of which few are needed.
type Server struct {
	requests chan []byte
	replies  chan [32]byte
}

func Start(ctx context.Context) *Server {
	s := &Server{requests: make(chan []byte), replies: make(chan [32]byte)}
	for range 300 {
		go func() {
			for {
				select {
				case body := <-s.requests:
					s.replies <- sha256.Sum256(body)
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	return s
}

func (s *Server) Call(body []byte) [32]byte {
	s.requests <- body
	return <-s.replies
}
