package mechanism

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/contend/contend/internal/source/syntax"
)

var (
	// compilers make something that is safe to share.
	compilers = []string{
		"regexp.Compile", "regexp.MustCompile", "regexp.Match", "strings.NewReplacer", "time.LoadLocation",
		"text/template.(*Template).Parse", "html/template.(*Template).Parse", "text/template.Parse",
		"html/template.Parse", "hash/crc32.MakeTable", "hash/crc64.MakeTable", "crypto/aes.NewCipher",
		"crypto/cipher.NewGCM", "crypto/x509.Parse", "crypto/x509.SystemCertPool", "crypto/tls.X509KeyPair",
		"crypto/tls.LoadX509KeyPair", "encoding/base64.NewEncoding", "encoding/base32.NewEncoding",
	}
	// resettables make something that has state, and a Reset method.
	resettables = []string{
		"compress/gzip.New", "compress/flate.New", "compress/zlib.New", "compress/lzw.New", "bufio.NewReader",
		"bufio.NewWriter", "crypto/hmac.New", "crypto/sha256.New", "crypto/sha512.New", "crypto/sha1.New",
		"crypto/md5.New",
	}
	// lateSetup runs in the first use of a value, and not in its constructor.
	lateSetup = []string{"strings.(*Replacer).build", "compress/flate.NewWriter"}
)

var repeatedSetup = &Mechanism{
	Name: "repeated-setup", Saves: savesAll,
	matches: func(u Use) bool {
		return u.calls(compilers...) || u.calls(resettables...) || u.calls("math/rand.NewSource") ||
			u.calls("strings.", "compress/") && u.below().Has(lateSetup...) ||
			(u.calls("runtime.mapassign", "runtime.makemap") || u.newObject()) && u.constantTable() != nil
	},
	advise: func(u Use) Advice {
		what := u.called() + " builds its result anew on every call"
		call := u.call()
		switch {
		case u.inPool():
			return advice(what+", for a pool that is empty", refillPool)
		case u.calls("runtime."):
			name := u.assignedTo(u.constantTable())
			return advice("a table of constants is built on every call",
				"Move %s to a package-level variable, or make it a switch.", name)
		case u.calls("math/rand."):
			return advice(what, "Keep one generator, or use the functions of math/rand/v2, which need no seeding.")
		case u.calls("strings.(*Replacer)"):
			return advice("a strings.Replacer is built on every call", "Build it once, in a package-level variable.")
		case u.calls("compress/") && !u.calls(resettables...):
			return advice("a new compressor allocates its tables in "+u.called(),
				"Keep the writer in a field or a sync.Pool, and Reset it for each use.")
		case u.calls(resettables...):
			return advice(what, "Keep the result of %s in a field or a sync.Pool, and Reset it for each use.",
				u.called())
		case call != nil && len(call.Args) > 0 && u.calls("regexp.Match") && u.allConstant(call.Args[:1]):
			return advice(what, "Compile the expression once, in a package-level variable, and match with that.")
		case call != nil && len(call.Args) > 0 && u.allConstant(call.Args):
			return advice(what, "Its arguments are constant: move %s to a package-level variable.", u.called())
		}
		return advice(what, "Build it once for each %s, and keep it in a field or a cache.", u.argument(0, "input"))
	},
}

// constantTable returns the map or slice literal on the line, if it has several elements and all are constant.
func (u Use) constantTable() *ast.CompositeLit {
	code := u.code()
	return first(syntax.OnLine[*ast.CompositeLit](code), func(table *ast.CompositeLit) bool {
		const few = 3
		if len(table.Elts) < few || !is[*types.Map](code.TypeOf(table)) && !is[*types.Slice](code.TypeOf(table)) {
			return false
		}
		return !slices.ContainsFunc(table.Elts, func(element ast.Expr) bool {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				literal, _ := pair.Value.(*ast.CompositeLit)
				empty := literal != nil && len(literal.Elts) == 0 // as in a set
				return code.Constant(pair.Key) == nil || code.Constant(pair.Value) == nil && !empty
			}
			return code.Constant(element) == nil
		})
	})
}

var timer = &Mechanism{
	Name: "timer", Saves: savesMost, Allocates: true,
	matches: calling("time.After", "time.NewTimer", "time.NewTicker", "time.Tick", "time.(*Timer).Stop",
		"context.WithTimeout", "context.WithDeadline"),
	advise: func(u Use) Advice {
		what := u.called() + " sets up a timer each time"
		if call := u.callOf("After", "NewTimer"); u.calls("time.(*Timer).Stop") && call == nil {
			what = "a timer is set up and stopped each time"
		}
		switch {
		case u.calls("context."):
			return advice(what, "Set one deadline for a batch of calls, or only on the path that can block.")
		case u.pollsFirst():
			return advice(what, "The select with default often finds nothing ready: keep one time.Timer, and Reset it.")
		case u.inLoop():
			return advice(what, "Make one time.Timer before the loop and Reset it, "+
				"or try the other cases in a select with default first.")
		}
		return advice(what, "Try the other cases in a select with default first, and start the timer only if "+
			"that would block; or keep one timer and Reset it.")
	},
}

// pollsFirst reports whether a select with a default comes before the line.
func (u Use) pollsFirst() bool {
	return slices.ContainsFunc(syntax.InFunction[*ast.CommClause](u.code()), func(clause *ast.CommClause) bool {
		return clause.Comm == nil && u.code().LineOf(clause) < u.At().Line
	})
}

var logging = &Mechanism{
	Name: "logging", Saves: savesPart,
	matches: calling("log.", "log/slog.", "go.uber.org/zap.", "github.com/sirupsen/logrus.", "github.com/rs/zerolog."),
	advise: func(u Use) Advice {
		return advice(u.called()+" is part of writing a log record",
			"Log less on this path: at a level that is off in production, for a sample of the calls, or with fewer fields.")
	},
}

var regexpMatching = &Mechanism{
	Name: "regexp", Saves: savesAll,
	matches: calling("regexp.(*Regexp)."),
	advise: func(u Use) Advice {
		return advice(u.called()+" runs a regular expression",
			"Replace %s with a loop over the bytes or with functions of package strings, "+
				"or rule out most inputs with such a test first.", quoteOr(receiver(u.call()), "the expression"))
	},
}

var reflection = &Mechanism{
	Name: "reflection", Saves: savesPart,
	matches: calling("reflect.", "encoding/binary.Read", "encoding/binary.Write", "encoding/binary.Size",
		"sort.Slice", "encoding/json.Marshal", "encoding/json.Unmarshal", "encoding/json.(*Encoder).Encode",
		"encoding/json.(*Decoder).Decode", "encoding/xml.Marshal", "encoding/xml.Unmarshal", "errors.As"),
	advise: func(u Use) Advice {
		what := u.called() + " works by reflection"
		switch name := u.callee().Func; {
		case u.calls("sort."):
			return advice(what, "Sort %s with slices.SortFunc, or slices.Sort for an ordered type.",
				u.argument(0, "it"))
		case u.calls("encoding/binary."):
			return advice(what, "Encode the fields of %s one by one, with the methods of %s.",
				u.argument(2, "the value"), u.argument(1, "the byte order"))
		case u.calls("encoding/"):
			return advice(what, "Encode or decode this type with code of its own, written or generated, "+
				"or keep the result where the input repeats.")
		case u.calls("errors."):
			return advice(what, "Try a type assertion on %s first.", u.argument(0, "the error"))
		case u.calls("reflect.DeepEqual"):
			return advice(what, "Compare with ==, slices.Equal, maps.Equal or a method of the type.")
		case strings.Contains(name, "Field") || strings.Contains(name, "Method") || strings.Contains(name, "StructTag"):
			return advice(what, "Look up fields, tags and methods once for each type, and cache them by reflect.Type.")
		case u.typeSwitchAbove() > 0:
			return advice(what, "Add the types that get this far to the type switch on line %d.", u.typeSwitchAbove())
		}
		return advice(what, "Handle the usual types with a type switch or a type parameter, "+
			"and call %s only for the rest.", u.called())
	},
}

var callerLookup = &Mechanism{
	Name: "stack-trace", Saves: savesPart,
	matches: calling("runtime.Caller", "runtime.Stack", "runtime/debug.Stack", "runtime.(*Frames).Next"),
	advise: func(u Use) Advice {
		return advice(u.called()+" walks the stack",
			"Record only the program counters that are needed, once, and resolve them when they are printed.")
	},
}

var deferInLoop = &Mechanism{
	Name: "defer", Saves: savesMost,
	matches: func(u Use) bool {
		return (u.calls("runtime.deferproc") || u.newObject()) && u.inLoop() &&
			len(syntax.OnLine[*ast.DeferStmt](u.code())) > 0
	},
	advise: func(Use) Advice {
		return advice("a defer in a loop is recorded on the heap each time round",
			"Make the call at the end of the loop's body, or move the body into a function.")
	},
}
