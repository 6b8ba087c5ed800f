package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contend/contend/internal/measure/sampler"
	"github.com/contend/contend/internal/subject/gobench"
	"github.com/contend/contend/internal/subject/gobench/pairing"
	"github.com/contend/contend/internal/subject/mainpkg"
	"github.com/contend/contend/internal/subject/traffic"
)

// Options say how a service is started, and what it is sent.
type Options struct {
	Workload *traffic.Workload
	// Probe is the request that succeeds once it is ready. If nil, it is ready when its port is open.
	Probe *traffic.Workload
	// TLS says that it does not listen in the clear.
	TLS bool
	// Warmup is the load that each server gets before it is measured; a fraction of a block if zero.
	Warmup time.Duration

	// It is compared at each number of connections, and each rate.
	Connections []int
	Rates       []float64
}

// Check refuses a load that no machine can send.
func (o Options) Check() error {
	const mostConnections, mostRate = 50_000, 10_000_000
	switch {
	case slices.ContainsFunc(o.Connections, func(c int) bool { return c < 1 || c > mostConnections }):
		return errors.New("-c takes numbers from 1 to 50k")
	case slices.ContainsFunc(o.Rates, func(rate float64) bool { return rate < 1 || rate > mostRate }):
		return errors.New("--rate takes numbers from 1 to 10M")
	}
	return nil
}

// A Service is a main package that serves requests. It is the sampler.Stage of its levels.
type Service struct {
	*mainpkg.Pair
	Options
	Env     []string
	Timeout time.Duration // to get ready

	// Apart, if set, says why the sides run one after the other.
	Apart    string
	Warnings []string

	servers [2]*server
	failed  error // to start in this layout
	broken  error // it cannot be started at all
	proven  bool  // it has come through a block, so a failure is its own
}

// Arrange links a new layout, and starts its servers.
func (s *Service) Arrange(ctx context.Context, seed int64) error {
	if err := s.Stage.Arrange(ctx, seed); err != nil {
		return err
	}
	if s.Apart == "" {
		s.failed = s.startBoth(ctx) // the first block deals with it
	}
	return nil
}

// Clear ends the servers, and removes their binaries.
func (s *Service) Clear() {
	s.stop()
	s.Stage.Clear()
}

func (s *Service) startBoth(ctx context.Context) error {
	addresses, err := freeAddresses(len(s.servers))
	if err != nil {
		return err
	}
	return mainpkg.OnBoth(ctx, func(side sampler.Side) (err error) {
		s.servers[side], err = s.start(ctx, side, addresses[side])
		return err
	})
}

func (s *Service) startOne(ctx context.Context, side sampler.Side) error {
	addresses, err := freeAddresses(1)
	if err == nil {
		s.servers[side], err = s.start(ctx, side, addresses[0])
	}
	return err
}

// stop ends the servers, and undoes what they wrote.
func (s *Service) stop() {
	for _, server := range s.servers {
		if server != nil {
			server.stop()
		}
	}
	s.servers, s.failed = [2]*server{}, nil
	if _, err := s.Reset(); err != nil {
		s.broken = err
	}
}

// A job is done on the live servers of some sides.
type job func(sides []sampler.Side) error

// withServers does a job on both sides together, or else on each in its turn. Until
// the service has once worked, a failure may be our doing, and another way is tried.
func (s *Service) withServers(ctx context.Context, first sampler.Side, do job) error {
	if s.broken != nil {
		return s.broken
	}
	err := s.try(ctx, first, do)
	if _, failed := errors.AsType[pairing.Breakage](err); failed && !s.proven && s.SupplyRest(ctx) {
		err = s.try(ctx, first, do)
	}
	broken, failed := errors.AsType[pairing.Breakage](err)
	if side, failure := loneFailure(broken); failed && failure != nil && !s.proven && s.Apart == "" {
		s.Apart = "it " + failure.What + " when both sides were alive"
		if err = s.try(ctx, first, do); err == nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf(
				"%s on %s while both sides were alive, so they ran one at a time\n%s",
				failure.What, side.Label(), failure.Output))
		}
	}
	if err != nil && !s.proven {
		s.broken = err
	}
	s.proven = s.proven || err == nil
	return err
}

// loneFailure returns the failure of a side whose partner worked, as it does when it has won a port or a lock.
func loneFailure(broken pairing.Breakage) (sampler.Side, *gobench.RunError) {
	for _, side := range sampler.Sides {
		if failure, ok := errors.AsType[*gobench.RunError](broken[side]); ok && broken[side.Other()] == nil {
			return side, failure
		}
	}
	return 0, nil
}

// try leaves no server alive after a failure.
func (s *Service) try(ctx context.Context, first sampler.Side, do job) error {
	order := []sampler.Side{first, first.Other()}
	if s.Apart != "" {
		return s.inTurn(ctx, order, do)
	}
	err := s.failed
	if err == nil && s.servers[first] == nil {
		err = s.startBoth(ctx)
	}
	if err == nil {
		err = do(order)
	}
	if err != nil {
		s.stop()
	}
	return err
}

// inTurn goes on after one side has failed, since what is broken on both is not the change's fault.
func (s *Service) inTurn(ctx context.Context, order []sampler.Side, do job) error {
	var broken pairing.Breakage
	for _, side := range order {
		if broken[side] = s.startOne(ctx, side); broken[side] == nil {
			broken[side] = do([]sampler.Side{side})
		}
		if own, ok := errors.AsType[pairing.Breakage](broken[side]); ok {
			broken[side] = own[side]
		}
		s.stop()
	}
	return mainpkg.Broken(ctx, broken)
}
