package template

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/contend/contend/internal/plaintext"
)

const (
	// These bound a CSV file, which is held in memory.
	maxTable, maxLines = 64 << 20, 2_000_000
	// maxTitleRows may stand above the header.
	maxTitleRows = 20
	separators   = ",;\t|"
)

// A Table is a CSV file with a header. The first column that is asked for shows
// which row the header is, and which separator the file has, so neither is guessed.
type Table struct {
	path  string
	lines [][]byte
	text  []byte

	header row
	rows   []row
	used   map[use][]string
}

type row struct {
	line  int
	cells []string
}

// A use is a column in one kind of place.
type use struct {
	column string
	at     place
	raw    bool
}

// ReadTable reads a CSV file.
func ReadTable(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxTable+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxTable {
		return nil, fmt.Errorf("%s is over the limit of %d MiB; keep fewer rows or columns", path, maxTable>>20)
	}
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if bytes.Count(text, []byte("\n")) > maxLines {
		return nil, fmt.Errorf("%s is over the limit of %d lines; keep fewer rows", path, maxLines)
	}
	return &Table{path: path, text: text, lines: slices.Collect(bytes.Lines(text)), used: map[use][]string{}}, nil
}

// Rows is zero until a template has used the table.
func (t *Table) Rows() int { return len(t.rows) }

// Source names the file and line of the row that a draw gets.
func (t *Table) Source(d Draw) string {
	return fmt.Sprintf("%s: line %d", t.path, t.rows[d.Turn%int64(len(t.rows))].line)
}

// cells are those of a column, ready to be sent. An error never quotes one, since it may be a credential.
func (t *Table) cells(u use) ([]string, error) {
	if cells, known := t.used[u]; known {
		return cells, nil
	}
	cells, err := t.prepare(u)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.path, err)
	}
	t.used[u] = cells
	return cells, nil
}

func (t *Table) prepare(u use) (cells []string, err error) {
	if t.rows == nil {
		if err := t.parse(u.column); err != nil {
			return nil, err
		}
	}
	found := t.header.find(u.column)
	if len(found) == 0 {
		return nil, t.header.lacks(u.column)
	} else if len(found) > 1 {
		return nil, fmt.Errorf("line %d has the column %s twice; rename one", t.header.line, u.column)
	}
	for _, r := range t.rows {
		if found[0] >= len(r.cells) {
			return nil, fmt.Errorf("line %d ends before the column %s; complete it, or take it out", r.line, u.column)
		}
		text := r.cells[found[0]]
		if !u.raw {
			text = u.at.escape(text)
		}
		if err := u.at.admit(text); err != nil {
			return nil, fmt.Errorf("line %d: its %s %w", r.line, u.column, err)
		}
		cells = append(cells, text)
	}
	return cells, nil
}

// parse finds the header that has a column, and reads the rows below it.
func (t *Table) parse(column string) error {
	var first row
	for _, separator := range separators {
		in := t.reader(separator)
		widestTitle := 0
		for range maxTitleRows {
			r, err := t.next(in)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				continue // a title, or another separator
			}
			// A row of data could hold the column's name by chance, but it has no narrower rows above it.
			if r.filled() > widestTitle && len(r.find(column)) > 0 {
				t.header = r
				return t.readRows(in)
			}
			widestTitle = max(widestTitle, r.filled())
			if r.filled() > first.filled() {
				first = r
			}
		}
	}
	if first.line == 0 {
		return errors.New("it has no header; write the columns' names on its first line")
	}
	return first.lacks(column)
}

func (t *Table) reader(separator rune) *csv.Reader {
	in := csv.NewReader(bytes.NewReader(t.text))
	in.Comma, in.FieldsPerRecord, in.TrimLeadingSpace = separator, -1, separator != '\t'
	return in
}

func (t *Table) readRows(in *csv.Reader) error {
	var rows []row
	for {
		r, err := t.next(in)
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf(`line %d: %w; put such a cell in quotes, and write each " in it as ""`, bad.StartLine, bad.Err)
		}
		switch {
		case err != nil && len(rows) == 0:
			return fmt.Errorf("it has no rows below its header on line %d", t.header.line)
		case err != nil:
			t.rows, t.text, t.lines = rows, nil, nil
			return nil
		case (row{cells: r.cells[min(len(t.header.cells), len(r.cells)):]}).filled() > 0:
			return fmt.Errorf("line %d has more cells than the header's %d; put a cell that holds a %q in quotes",
				r.line, len(t.header.cells), in.Comma)
		case !slices.Equal(r.cells, t.header.cells): // files that were joined repeat it
			rows = append(rows, r)
		}
	}
}

// next passes over empty rows, and drops the spaces around a cell that has no quotes.
func (t *Table) next(in *csv.Reader) (r row, err error) {
	for r.filled() == 0 {
		if r.cells, err = in.Read(); err != nil {
			return r, err
		}
		r.line, _ = in.FieldPos(0)
		for i, text := range r.cells {
			line, column := in.FieldPos(i)
			if source := t.lines[line-1]; column > len(source) || source[column-1] != '"' {
				r.cells[i] = strings.TrimSpace(text)
			}
		}
	}
	return r, nil
}

func (r row) filled() (count int) {
	for _, text := range r.cells {
		if text != "" {
			count++
		}
	}
	return count
}

// find lists the cells that name a column: exactly, or failing that, in another case.
func (r row) find(column string) []int {
	var exact, alike []int
	for i, name := range r.cells {
		if name = strings.TrimSpace(name); name == column {
			exact = append(exact, i)
		} else if strings.EqualFold(name, column) {
			alike = append(alike, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return alike
}

// columnNames matches a header, and not the credentials that a file without one may begin with.
var columnNames = regexp.MustCompile(`^(?:(?:[\pL_ .-]{1,30}\d?)?(?:, |$))+$`)

func (r row) lacks(column string) error {
	if names := strings.Join(r.cells, ", "); columnNames.MatchString(names) {
		return fmt.Errorf("line %d has no column %s; it has %.200s", r.line, column, names)
	}
	return fmt.Errorf("line %d has no column %s; the file must begin with the columns' names", r.line, column)
}
