package cli

import (
	"slices"
	"testing"
)

func TestRatesAndRamps(t *testing.T) {
	for text, want := range map[string][]float64{
		"2k/s":            {2000},
		"100, 200,400":    {100, 200, 400},
		"100..1k":         {100, 200, 300, 400, 500, 600, 700, 800, 900, 1000},
		"50,100..600+200": {50, 100, 300, 500, 600},
		"0.3..0.1+0.1":    {0.3, 0.2, 0.1},
		"100..100":        nil,
		"100..":           nil,
		"10,000":          nil,
		"1..1M+1":         nil,
	} {
		if got, err := parseRates(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
