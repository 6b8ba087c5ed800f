package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/testbin"
)

var (
	passedStrings = []string{"tags", "gcflags", "asmflags", "mod", "pgo"}
	passedBools   = []string{"race", "trimpath"}

	// withoutEffect are accepted so that a go test command line can be pasted.
	withoutEffect = []string{"run", "count", "benchtime", "v"}
)

// goTestFlags adds the flags that mean what they mean to go test.
func goTestFlags(flags *pflag.FlagSet, settings *testbin.Settings) {
	const usage = "as in go test"
	flags.StringVar(&settings.LDFlags, "ldflags", "", usage)
	for _, name := range passedStrings {
		flags.String(name, "", usage)
	}
	for _, name := range slices.Concat(passedBools, []string{"short"}) {
		flags.Bool(name, false, usage)
	}
	for _, name := range withoutEffect {
		flags.String(name, "", "")
		cobra.CheckErr(flags.MarkHidden(name))
	}
	flags.Lookup("v").NoOptDefVal = "true"
}

func buildFlags(flags *pflag.FlagSet) []string {
	var words []string
	for _, name := range passedStrings {
		if value := flags.Lookup(name).Value.String(); value != "" {
			words = append(words, "-"+name+"="+value)
		}
	}
	for _, name := range passedBools {
		if on, _ := flags.GetBool(name); on {
			words = append(words, "-"+name)
		}
	}
	return words
}

func ignoredFlags(flags *pflag.FlagSet) []string {
	var warnings []string
	if flags.Changed("count") {
		warnings = append(warnings, "-count has no effect: contend samples until it has a verdict; --budget bounds that")
	}
	if flags.Changed("benchtime") {
		warnings = append(warnings, "-benchtime has no effect: --slice sets the length of one run, and --budget their sum")
	}
	return warnings
}
