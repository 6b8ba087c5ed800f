package template

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"
)

// A Compiler makes the templates of one run. It is not for concurrent use, though they are.
type Compiler struct {
	Seed  uint64
	Table *Table // nil if there is none
}

var (
	knownPlaceholder = regexp.MustCompile(`\{\{\s*(seq|rand|uuid|csv|raw)\b[^{}]*\}\}`)

	errUnknown = errors.New("a placeholder is one of {{seq}}, {{rand LOW HIGH}}, {{uuid}}, {{csv COLUMN}} and " +
		`{{raw COLUMN}}; for two braces, write {{"{{"}}`)
)

// Suspect reports whether text seems to be meant as a template.
func Suspect(text []byte) bool { return knownPlaceholder.Match(text) }

// Compile reads a template. Templates of one request need different names, to draw different numbers.
func (c *Compiler) Compile(name, text string, format Format) (t Template, err error) {
	cursor := cursor{format: format}
	for rest, count := text, 0; ; count++ {
		start := strings.Index(rest, "{{")
		if start < 0 {
			t.add(part{text: []byte(rest)})
			return t, nil
		}
		for strings.HasPrefix(rest[start:], "{{{") {
			start++
		}
		t.add(part{text: []byte(rest[:start])})
		cursor.pass(rest[:start])

		line, _, _ := strings.Cut(rest[start+len("{{"):], "\n")
		inside, _, closed := strings.Cut(line, "}}")
		var p part
		if !closed {
			err = errors.New(`a {{ has no }} after it; for two braces, write {{"{{"}}`)
		} else if p, err = c.placeholder(inside, fmt.Sprint(name, " ", count), cursor.place()); err != nil {
			err = fmt.Errorf("{{%.40s}}: %w", inside, err)
		}
		if err != nil {
			if format == URI || format == Header {
				return Template{}, err
			}
			before := text[:len(text)-len(rest)+start]
			return Template{}, fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), err)
		}
		t.add(p)
		rest = rest[start+len("{{")+len(inside)+len("}}"):]
	}
}

// placeholder reads what stands between the braces. position tells it from the others of its request.
func (c *Compiler) placeholder(inside, position string, at place) (part, error) {
	inside = strings.TrimSpace(inside)
	if inside == `"{{"` {
		return part{text: []byte(at.escape("{{"))}, nil
	}
	words := strings.Fields(inside)
	if len(words) == 0 {
		return part{}, errUnknown
	}
	var v value
	var err error
	switch kind, args := words[0], words[1:]; kind {
	case "seq":
		v, err = compileSequence(args)
	case "rand":
		v, err = c.compileRandom(args, position)
	case "uuid":
		v, err = c.compileUUID(args, position, at)
	case "csv", "raw":
		v, err = c.compileCell(strings.Trim(strings.TrimSpace(inside[len(kind):]), `"`), at, kind == "raw")
	default:
		err = errUnknown
	}
	return part{value: v}, err
}

func compileSequence(args []string) (value, error) {
	if len(args) == 0 {
		return sequence(1), nil
	}
	const room = 63 // bits, which leaves one to count in
	first, err := strconv.ParseInt(args[0], 10, room)
	if err != nil || len(args) > 1 {
		return nil, errors.New("write {{seq}}, or with its first number, {{seq 1000}}")
	}
	return sequence(first), nil
}

func (c *Compiler) compileRandom(args []string, position string) (value, error) {
	if len(args) == 2 || len(args) == 3 {
		low, errLow := strconv.ParseInt(args[0], 10, 64)
		high, errHigh := strconv.ParseInt(args[1], 10, 64)
		if errLow == nil && errHigh == nil && low <= high {
			return between(low, high, c.stream(args[2:], position)), nil
		}
	}
	return nil, errors.New("write the lowest and the highest whole number, as in {{rand 1 1000}}")
}

func (c *Compiler) compileUUID(args []string, position string, at place) (value, error) {
	switch {
	case len(args) > 1:
		return nil, errors.New("write {{uuid}}, or with a name to use it twice, {{uuid order}}")
	case at == inJSON:
		return nil, errors.New("in JSON a UUID is a string; put it in quotes")
	}
	return uuid(c.stream(args, position)), nil
}

func (c *Compiler) compileCell(column string, at place, raw bool) (value, error) {
	switch {
	case column == "":
		return nil, errors.New("name a column, as in {{csv email}}")
	case c.Table == nil:
		return nil, errors.New("there are no rows; name their file with --csv")
	}
	cells, err := c.Table.cells(use{column, at, raw})
	return cell(cells), err
}

// stream seeds a placeholder. Those with one name agree, and the rest are independent.
func (c *Compiler) stream(name []string, position string) uint64 {
	if len(name) > 0 {
		position = name[0] // it has no space, so it is no position
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(position)) // it cannot fail
	return random(random(c.Seed, 0), hash.Sum64())
}
