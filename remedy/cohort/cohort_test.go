package cohort_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/contend/contend/remedy/cohort"
)

func Example() {
	registry := prometheus.NewRegistry()
	record, err := cohort.New(cohort.Options{Of: cohort.Header("X-Canary"), Registerer: registry})
	if err != nil {
		panic(err)
	}
	handler := record(http.NotFoundHandler())

	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("X-Canary", "true")
	handler.ServeHTTP(httptest.NewRecorder(), request)

	fmt.Println(testutil.GatherAndCount(registry, "http_requests_total"))
	// Output: 3 <nil>
}

func TestRecordsByGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		record, err := cohort.New(cohort.Options{
			Of: func(r *http.Request) string { return r.URL.RawQuery }, Label: "track", Values: []string{"stable", "next"},
			Requests: "n", Latency: "t", Buckets: []float64{1}, Registerer: registry,
		})
		if err != nil {
			t.Fatal(err)
		}
		handler := record(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, ok := w.(http.Flusher); !ok {
				t.Error("the writer cannot flush")
			}
			switch r.URL.Path {
			case "/slow":
				time.Sleep(2 * time.Second)
				w.WriteHeader(http.StatusBadGateway)
			case "/panic":
				panic("passed on")
			}
		}))
		for _, target := range []string{"/", "/?stable", "/slow?next", "/panic?next", "/?%ff", "/?invented"} {
			func() {
				defer func() {
					if got := recover(); (got != nil) != strings.HasPrefix(target, "/panic") {
						t.Errorf("%s: recovered %v", target, got)
					}
				}()
				handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
			}()
		}
		want := `# HELP n Requests that have been answered.
# TYPE n counter
n{code="200",track="next"} 0
n{code="500",track="next"} 1
n{code="502",track="next"} 1
n{code="200",track="other"} 2
n{code="200",track="stable"} 2
# HELP t Time until the handler returned.
# TYPE t histogram
`
		for track, h := range map[string][2]int{"next": {1, 2}, "other": {2, 0}, "stable": {2, 0}} {
			want += fmt.Sprintf("t_bucket{track=%[1]q,le=\"1\"} %[2]d\nt_bucket{track=%[1]q,le=\"+Inf\"} 2\nt_sum{track=%[1]q} %[3]d\nt_count{track=%[1]q} 2\n", track, h[0], h[1])
		}
		if err := testutil.GatherAndCompare(registry, strings.NewReader(want)); err != nil {
			t.Error(err)
		}
	})
}

func TestBadOptionsAreErrors(t *testing.T) {
	of, taken := cohort.Header("X"), prometheus.NewRegistry()
	if _, err := cohort.New(cohort.Options{Of: of, Registerer: taken}); err != nil {
		t.Fatal(err)
	}
	for _, opts := range []cohort.Options{
		{}, {Of: of, Label: "le"}, {Of: of, Label: "code"}, {Of: of, Label: "__x"}, {Of: of, Values: []string{"\xff"}},
		{Of: of, Buckets: []float64{2, 1}}, {Of: of, Buckets: []float64{1, 1}}, {Of: of, Registerer: taken},
	} {
		if opts.Registerer == nil {
			opts.Registerer = prometheus.NewRegistry()
		}
		if _, err := cohort.New(opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}
