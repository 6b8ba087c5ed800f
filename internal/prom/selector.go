package prom

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// A Selector chooses series. Whatever it holds stays text in a query.
type Selector struct {
	Metrics []string
	Labels  []Label
}

// A Label is a name, which must have passed CheckLabel, and the value that it must have.
type Label struct{ Name, Value string }

// String quotes the value as Go does, whose escapes PromQL shares.
func (l Label) String() string { return l.Name + "=" + strconv.Quote(l.Value) }

// CheckLabel refuses a name that Prometheus 2 has no way to quote.
func CheckLabel(name string) error {
	if !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, "__") {
		return fmt.Errorf("%q is not a label's name; use letters, digits and underscores", name)
	}
	return nil
}

func (s Selector) over(window time.Duration) string {
	var names []string
	for _, metric := range s.Metrics {
		names = append(names, regexp.QuoteMeta(metric))
	}
	matchers := []string{"__name__=~" + strconv.Quote(strings.Join(names, "|"))}
	for _, label := range s.Labels {
		matchers = append(matchers, label.String())
	}
	return fmt.Sprintf("{%s}[%dms]", strings.Join(matchers, ","), window.Milliseconds())
}
