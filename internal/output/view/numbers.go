package view

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/contend/contend/internal/run/result"
)

// quantity writes a reading to three digits, in a unit that suits its size.
func quantity(value float64, unit string) string {
	switch unit {
	case result.UnitCPU, result.UnitRequestCPU:
		unit = result.UnitTime
	case result.UnitPeak, result.UnitRequestBytes:
		unit = result.UnitBytes
	}
	switch size := math.Abs(value); {
	case unit == result.UnitTime && size < 1:
		return threeDigits(value) + " ns"
	case unit == result.UnitTime && size >= 1e9:
		return threeDigits(value/1e9) + " s"
	case unit == result.UnitTime:
		return scaled(value/1e9, benchunit.Decimal, " ") + "s"
	case unit == result.UnitBytes && size < 1024:
		return count(value) + " B"
	case unit == result.UnitBytes:
		return scaled(value, benchunit.Binary, " ") + "B"
	case unit == result.UnitAllocs || size < 10_000:
		return count(value)
	}
	return rate(value)
}

// scaled writes three digits, a space and a prefix.
func scaled(value float64, class benchunit.Class, space string) string {
	// benchunit chooses the prefix for four digits. At three, 999.5 already rounds up to the next.
	const roundUp = 1.0005
	scale := benchunit.CommonScale([]float64{value * roundUp}, class)
	return threeDigits(value/scale.Factor) + space + scale.Prefix
}

func rate(perSecond float64) string {
	if math.Abs(perSecond) < 1 {
		return threeDigits(perSecond)
	}
	return scaled(perSecond, benchunit.Decimal, "")
}

func ms(millis float64) string {
	if millis == 0 {
		return "–"
	}
	return quantity(millis*1e6, result.UnitTime)
}

func share(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }

func optional(x *float64, write func(float64) string) string {
	if x == nil {
		return ""
	}
	return write(*x)
}

func count(value float64) string {
	if value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return threeDigits(value)
}

func threeDigits(value float64) string {
	switch size := math.Abs(value); {
	case size >= 1e7 || size < 0.9995:
		return strconv.FormatFloat(value, 'g', 3, 64)
	case size >= 99.95:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case size >= 9.995:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func percent(fraction float64) string {
	switch size := math.Abs(fraction); {
	case size == 0:
		return "0%"
	case size >= 1000:
		return signed(fraction, ">99999%")
	case size >= 0.0995:
		return signed(fraction, fmt.Sprintf("%.0f%%", 100*size))
	}
	return signed(fraction, fmt.Sprintf("%.1f%%", 100*math.Abs(fraction)))
}

func signed(value float64, magnitude string) string {
	if value < 0 {
		return "−" + magnitude
	}
	return "+" + magnitude
}

// change writes a change with its interval. One from zero has no percentage.
func change(c result.Comparison) string {
	switch {
	case c.Old == nil || c.New == nil:
		return ""
	case c.Change == nil:
		step := c.New.Center - c.Old.Center
		return signed(step, quantity(math.Abs(step), c.Unit))
	case c.Low == nil || c.High == nil || percent(*c.Low) == percent(*c.High):
		return percent(*c.Change)
	}
	return fmt.Sprintf("%s [%s, %s]", percent(*c.Change), percent(*c.Low), percent(*c.High))
}

// Duration writes a time to the second, as a person would.
func Duration(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		return strings.TrimSuffix(text, "0s")
	}
	return text
}

func duration(seconds float64) string { return Duration(time.Duration(seconds * float64(time.Second))) }

var needlessZeros = regexp.MustCompile(`(?:\.0+|(\.\d*[1-9])0+)(\D|$)`)

// tickOf writes the round numbers of an axis without their trailing zeros.
func tickOf(write func(float64) string) func(float64) string {
	return func(value float64) string {
		if value == 0 {
			return "0"
		}
		return needlessZeros.ReplaceAllString(write(value), "$1$2")
	}
}

func tickIn(unit string) func(float64) string {
	return tickOf(func(value float64) string { return quantity(value, unit) })
}

// bar draws a share of a width with characters, and is never quite empty. A page has charts instead.
func (v *view) bar(share float64, width int) string {
	if v.Medium == Page {
		return ""
	}
	eighths := 1
	if share > 0 {
		eighths = max(int(math.Round(8*float64(width)*min(share, 1))), 1)
	}
	return strings.Repeat("█", eighths/8) + strings.TrimSpace(string([]rune(" ▏▎▍▌▋▊▉")[eighths%8]))
}
