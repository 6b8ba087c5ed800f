package load

import (
	"context"

	"github.com/contend/contend/internal/subject/traffic"
)

// A service is what is put under load.
type service struct {
	*traffic.Generator
	name string
	host string
}

func (s *service) close() { s.Close() }

// open checks everything about a service that can be checked without load. address may be empty.
func (j *job) open(ctx context.Context, address string) (*service, error) {
	g, err := j.workload.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	if address != "" {
		j.log.Record.Conceal(address, g.Name)
	}
	return &service{Generator: g, name: g.Name, host: g.Host}, nil
}
