// Contend tells whether a change to Go code made it slower.
//
// Run 'contend demo' to see it at work, and 'contend help' for its commands.
package main

import (
	"os"

	"github.com/contend/contend/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
