package doc

import (
	"fmt"
	"strings"

	"github.com/contend/contend/internal/output/chart"
)

// A Block is a part of a section.
type Block interface{ block() }

func (Heading) block() {}
func (Text) block()    {}
func (Code) block()    {}
func (List) block()    {}
func (Facts) block()   {}
func (Chain) block()   {}
func (Listing) block() {}
func (Card) block()    {}
func (Fold) block()    {}
func (*Table) block()  {}
func (Shares) block()  {}
func (Filter) block()  {}
func (Charts) block()  {}
func (Flame) block()   {}
func (Stacks) block()  {}

// A Heading is that of the blocks that follow it.
type Heading string

// Text is a paragraph, which may open with a few strong words.
type Text struct {
	Strong, Text string
	Tone         Tone
	// OneLine keeps it from being wrapped, for editors that read a message from each line.
	OneLine bool
}

// Code is a command, a file or a program's output. It is never wrapped.
type Code string

// A List is short statements.
type List []string

// Facts are names with their values.
type Facts [][2]string

// A Chain is who waits for whom, from the first to the one that holds all up.
type Chain []string

// Lines draws the chain with characters.
func (c Chain) Lines() (lines []string) {
	arrow := "  "
	for _, link := range c {
		lines, arrow = append(lines, arrow+link), "→ "
	}
	return lines
}

// A Listing is source code.
type Listing []SourceLine

// A SourceLine is a line of a Listing.
type SourceLine struct {
	Number int
	Text   string
	Marked bool
}

// Lines draws the listing with characters.
func (l Listing) Lines() (lines []string) {
	for _, line := range l {
		mark, digits := " ", len(fmt.Sprint(l[len(l)-1].Number))
		if line.Marked {
			mark = ">"
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s %*d | %s", mark, digits, line.Number, line.Text), " "))
	}
	return lines
}

// A Card sets blocks apart, under a title.
type Card struct {
	Title  string
	Tone   Tone
	Blocks []Block
}

// A Fold hides blocks until the reader opens it.
type Fold struct {
	Title string
	Open  bool
	// Anchor lets a mark of a chart lead to it, and open it.
	Anchor string
	// Hint stands in for a closed fold where none can be opened. Without one, the blocks are shown there.
	Hint   string
	Blocks []Block
}

// Shares stand side by side where there is room.
type Shares []Bars

// Bars are shares of one whole.
type Bars struct {
	Title string
	Bars  []Bar
}

// A Bar is one of Bars.
type Bar struct {
	Name, Place, Value string
	Percent            float64
}

// Lines lists the shares without drawing them.
func (b Bars) Lines() (lines []string) {
	for _, bar := range b.Bars {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%4s  %s  %s", bar.Value, bar.Name, bar.Place), " "))
	}
	return lines
}

// A Filter is a box that narrows the tables of its section. Its value is the prompt.
type Filter string

// Charts stand side by side where there is room.
type Charts []chart.Chart

// A Flame is a flame graph, with its boxes in depth-first order.
type Flame struct {
	Title  string
	Legend []Swatch
	Boxes  []Box
}

// Stacks are bars that each split a whole into colored parts.
type Stacks struct {
	Legend []Swatch
	Bars   []Stack
}

// A Stack is one of Stacks.
type Stack struct {
	Title, Total string
	Boxes        []Box
}

// A Swatch says what a color means.
type Swatch struct{ Color, Meaning string }

// A Box is a frame of a Flame, or a part of a Stack. Left and Width are in percent.
type Box struct {
	Name, Detail, Color string
	Depth               int
	Left, Width         float64
}
