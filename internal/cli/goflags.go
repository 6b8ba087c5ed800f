package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// adaptGoFlags lets flags be written as the go command takes them. cobra would
// read -bench as five short flags, so known names get a second dash. Whatever
// follows -args is split off for the test binary.
func adaptGoFlags(root *cobra.Command, args []string) (own, testArgs []string) {
	cmd := root
	for _, word := range args {
		at := slices.IndexFunc(cmd.Commands(), func(sub *cobra.Command) bool { return sub.Name() == word })
		if at < 0 {
			break
		}
		cmd = cmd.Commands()[at]
	}
	own = slices.Clone(args)
	for i := 0; i < len(own) && own[i] != "--"; i++ {
		if !strings.HasPrefix(own[i], "-") {
			continue
		}
		word := strings.TrimLeft(own[i], "-")
		if word == "args" && cmd.Annotations[takesTestArgs] != "" {
			return own[:i], own[i+1:]
		}
		name, _, hasValue := strings.Cut(word, "=")
		flag := cmd.Flags().Lookup(name)
		// An unknown word gets the dash too, so that the error names all of it.
		isWord := len(name) > 2 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") == ""
		if flag != nil || isWord || len(name) > 1 && cmd.Flags().ShorthandLookup(name[:1]) == nil {
			own[i] = "--" + word
		}
		if flag != nil && !hasValue && flag.NoOptDefVal == "" {
			i++ // its value may start with a dash, as in -ldflags -s
		}
	}
	return own, nil
}

// takesTestArgs annotates the commands that run test binaries.
const takesTestArgs = "takes-test-args"
