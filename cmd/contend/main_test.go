package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/contend/contend/internal/testutil/scripttest"
)

func TestMain(m *testing.M)    { testscript.Main(m, map[string]func(){"contend": main}) }
func TestScripts(t *testing.T) { scripttest.Run(t) }
