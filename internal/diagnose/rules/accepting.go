package rules

import (
	"fmt"
	"regexp"

	"github.com/contend/contend/internal/diagnose/evidence"
	"github.com/contend/contend/internal/source/syntax"
)

// A server that stops keeping its callers' connections spends its time in net/http, below no line
// of the user's. Whatever a fresh connection allocates would be blamed on the handler instead.

// accepting are the functions that run once for each connection to a server.
var accepting = []string{
	"net.(*TCPListener).Accept", "net/http.(*conn).close", "crypto/tls.(*Conn).serverHandshake",
	"google.golang.org/grpc.(*Server).handleRawConn",
}

// closingSetting matches the lines by which a server decides how long it keeps a connection.
var closingSetting = regexp.MustCompile(`(?i)"connection"|KeepAlive|IdleTimeout|MaxConnection|\.Close = |Hijack`)

func compareChurn(r Regression, before, after []Finding) []Finding {
	return append(r.grownAccepting(), ifCostlier(r, before, after)...)
}

// grownAccepting finds a server that spends more on taking and closing connections, under the same load.
func (r Regression) grownAccepting() []Finding {
	t, ok := r.timeGrowth()
	if !ok {
		return nil
	}
	isAccepting := func(s evidence.Sample) bool { return s.Stack.Has(accepting...) }
	g := growth{old: filter(t.onCPU.old, isAccepting), fresh: filter(t.onCPU.fresh, isAccepting)}
	// A benchmark that connects anew for each operation does so on both sides.
	const manyTimes = 3
	sites := BySite(g.fresh)
	if !t.explains(g, anySigmas) || g.is() < manyTimes*g.was() || len(sites) == 0 {
		return nil
	}
	at, found := r.changedLine(t.onCPU.fresh, func(spot *syntax.Spot, line int) bool {
		return closingSetting.MatchString(spot.Text(line))
	})
	if !found {
		at = sites[0].Frame
	}
	f := r.timeFinding(g, at)
	// A fresh connection also needs a goroutine, a stack and buffers, so there is no telling the whole gain.
	f.Gain, f.fromCallers = 0, true
	f.Evidence = fmt.Sprintf("Callers have to connect more often. %s.", grewText("The time spent accepting and closing connections", f))
	f.Remedy = "Keep connections open: look for a `Connection: close` header, SetKeepAlivesEnabled(false), a short " +
		"IdleTimeout or MaxConnectionAge, or a large request body that is left unread."
	return []Finding{f}
}
