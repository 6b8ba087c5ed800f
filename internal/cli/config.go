package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/contend/contend/internal/config"
	"github.com/contend/contend/internal/judge"
)

func configTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "The keys of " + config.Name,
		Long: "contend reads the nearest " + config.Name + ", from the current folder up to the\n" +
			"repository's root. Every key is optional.\n\n" + config.Example,
	}
}

func thresholdFlag(flags *pflag.FlagSet, policy *judge.Policy) {
	flags.Var(newParsed(&policy.Threshold, "percent", "1%", judge.ParseThreshold), "threshold", "the smallest change that counts")
}

// applyConfig adds the project's rules to a policy, and gives its defaults to
// the flags that take them and were not given.
func applyConfig(flags *pflag.FlagSet, policy *judge.Policy, takesDefault func(name string) bool) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	file, err := config.Find(dir)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Defaults)) {
		if value := file.Defaults[name]; takesDefault(name) && !flags.Changed(name) {
			if err := flags.Lookup(name).Value.Set(value); err != nil {
				return fmt.Errorf("%s: %s = %q: %w", file.Path, name, value, err)
			}
		}
	}
	policy.Units, policy.Benchmarks = file.Units, file.Benchmarks
	return nil
}
