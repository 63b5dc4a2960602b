package demo

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

// column is the width of each side's text. Two, with their frame, fill 79 columns.
const (
	column = 36
	across = 2*column + len(" | ")
)

// style is the parameter of an ANSI escape.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
	bad   style = "31"
	good  style = "32"
	note  style = "36"
)

type line struct {
	style style
	text  string
}

// page lays out the demo's text.
type page struct {
	strings.Builder
	colour bool
}

func (p *page) paint(l line, width int) string {
	text := fmt.Sprintf("%-*s", width, l.text)
	if !p.colour || l.style == plain {
		return text
	}
	return "\x1b[" + string(l.style) + "m" + text + "\x1b[0m"
}

func (p *page) blank() { p.WriteString("\n") }

func (p *page) paragraph(s style, text string) {
	for _, l := range wrap([]line{{s, text}}, across) {
		fmt.Fprintln(p, p.paint(l, 0))
	}
}

func (p *page) table(without, with []exchange) {
	p.rule("┌", "─", "┐")
	for i := range with {
		for _, l := range wrap([]line{{plain, "User: " + with[i].prompt}}, across) {
			fmt.Fprintf(p, "│ %s │\n", p.paint(l, across))
		}
		p.rule("├", "┬", "┤")
		left, right := without[i].story, with[i].story
		if i == 0 {
			p.sides([]line{{bold, "Without turnguard"}}, []line{{bold, "With turnguard"}})
		}
		if len(left)+len(right) > 0 {
			p.sides(left, right)
			p.sides([]line{{}}, nil)
		}
		heading := []line{{bold, "The user gets"}}
		p.sides(heading, heading)
		p.sides(without[i].result, with[i].result)
		if i < len(with)-1 {
			p.rule("├", "┴", "┤")
		}
	}
	p.rule("└", "┴", "┘")
}

func (p *page) rule(left, middle, right string) {
	half := strings.Repeat("─", column+2)
	fmt.Fprintln(p, left+half+middle+half+right)
}

func (p *page) sides(left, right []line) {
	left, right = wrap(left, column), wrap(right, column)
	rows := max(len(left), len(right))
	left, right = append(left, make([]line, rows-len(left))...), append(right, make([]line, rows-len(right))...)
	for i := range rows {
		fmt.Fprintf(p, "│ %s │ %s │\n", p.paint(left[i], column), p.paint(right[i], column))
	}
}

// wrap breaks lines at width. What follows a mark hangs under its text.
func wrap(lines []line, width int) (wrapped []line) {
	for _, l := range lines {
		indent := ""
		if l.style == faint || l.style == note {
			indent = "  "
		}
		text := wordwrap.WrapString(l.text, uint(width-len(indent)))
		for text := range strings.SplitSeq(strings.ReplaceAll(text, "\n", "\n"+indent), "\n") {
			wrapped = append(wrapped, line{l.style, text})
		}
	}
	return wrapped
}
