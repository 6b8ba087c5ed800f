package rules

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

const (
	minDials = 20
	// Dials must be minDialShare of their function's calls, and minDialsPerRequest of all requests.
	minDialShare, minDialsPerRequest = 0.1, 0.02
)

// ConnectionChurn is connections that are dialled for a call or two, and not kept.
const ConnectionChurn Cause = "connection-churn"

var connectionChurn = &Rule{
	Cause:    ConnectionChurn,
	Title:    "connection churn",
	Find:     findChurn,
	Needs:    evidence.Trace,
	Compare:  compareChurn,
	Symptoms: []Cause{StackGrowth, GCPressure},
}

func findChurn(c Case) (found []Finding) {
	if !c.Serves() {
		return nil
	}
	var dials, calls []evidence.Sample
	for _, call := range c.Trace.Requests.Calls {
		dials = append(dials, evidence.Sample{Stack: call.Stack, Value: float64(call.Dials)})
		calls = append(calls, evidence.Sample{Stack: call.Stack, Value: float64(call.Count)})
	}
	requests := c.requests()
	for _, site := range BySite(dials) {
		if site.Value == 0 {
			break
		}
		made, _ := siteOf(BySite(calls), site.Func)
		costs := filter(requests.Costs, func(cost evidence.Cost) bool {
			at, _ := cost.Stack.Calling().Site()
			return at.Func == site.Func
		})
		f := c.requestFinding(site.Frame, evidence.Tally{Costs: costs}.Sum(connecting))
		perSecond, perRequest := site.Value/c.Trace.Wall.Seconds(), site.Value/float64(requests.Count)
		f.Figures["dials_per_second"], f.Figures["dials_per_request"] = perSecond, perRequest
		f.Evidence = fmt.Sprintf("%s connections were dialled here for %s, %s a second. "+
			"A request spends %s on connecting, and each dial uses up a port for a while.",
			number(site.Value), counted(float64(requests.Count), "request"), number(perSecond), ofLatency(f))
		f.Remedy = c.churnRemedy(site.Frame, costs)
		// A pool that is filling up dials once for each request under way.
		f.slight = site.Value < minDials || site.Value < 2*float64(c.Trace.Requests.Peak) ||
			site.Value < minDialShare*made.Value || perRequest < minDialsPerRequest
		found = append(found, f)
	}
	return found
}

func connecting(cost evidence.Cost) bool {
	return cost.Part != evidence.InPools && cost.Stack.Has("net/http.(*Transport).getConn", "net.(*Dialer).",
		"database/sql.(*DB).conn", "google.golang.org/grpc.(*pickerWrapper).", "google.golang.org/grpc.newClientStream",
		"github.com/redis/go-redis/v9.(*baseClient).getConn", "crypto/tls.(*Conn).Handshake")
}

// clientMakers are the expressions that make a client with connections of its own.
var clientMakers = []string{
	"http.Transport", "sql.Open", "sql.OpenDB", "sqlx.Open", "sqlx.Connect", "pgx.Connect", "pgxpool.New",
	"redis.NewClient", "grpc.NewClient", "grpc.Dial", "grpc.DialContext",
}

func (c Case) churnRemedy(at evidence.Frame, costs []evidence.Cost) string {
	spot, _ := c.spot(at)
	for _, name := range syntax.InFunction[*ast.SelectorExpr](spot) {
		if code := syntax.Code(name); slices.Contains(clientMakers, code) {
			return fmt.Sprintf("`%s` at line %d makes a new client each time, with connections of its own: "+
				"make one at start-up, and share it.", code, spot.LineOf(name))
		}
	}
	through := func(prefixes ...string) bool {
		return slices.ContainsFunc(costs, func(cost evidence.Cost) bool { return cost.Stack.Has(prefixes...) })
	}
	switch {
	case through("database/sql."):
		return "database/sql keeps two idle connections unless told otherwise: raise SetMaxIdleConns to the " +
			"number in use at once, and see that SetConnMaxLifetime is not too short."
	case through("net/http.(*Transport)."):
		return "Share one http.Transport, with keep-alives on, and raise its MaxIdleConnsPerHost (2 by default) " +
			"to the number of calls at once. " +
			"Read each response's body to its end and close it, or its connection is dropped."
	case through("google.golang.org/grpc.(*ClientConn)."):
		return "Make one grpc.ClientConn at start-up, and share it: it carries any number of calls at once."
	}
	return "Keep connections open and reuse them: share one client, whose pool keeps as many idle as are in use at once."
}
