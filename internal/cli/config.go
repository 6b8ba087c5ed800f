package cli

import (
	"github.com/spf13/cobra"

	"github.com/contend/contend/internal/config"
)

func configTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "The keys of " + config.Name,
		Long: "compare reads the nearest " + config.Name + ", from the current folder up to the\n" +
			"repository's root. Every key is optional.\n\n" + config.Example,
	}
}
