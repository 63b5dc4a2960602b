package replay

import (
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed report.css
var style string

// page writes HTML by hand. html/template calls methods by name, so with it the linker
// keeps every exported method of every dependency: a quarter of the binary.
type page struct{ strings.Builder }

// line formats markup, and escapes each argument that is a string.
func (p *page) line(markup string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(p, markup+"\n", args...)
}

// WriteHTML writes the report as one page that needs no script and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	verdict := "failed"
	if r.Passed {
		verdict = "passed"
	}
	var p page
	p.line(`<!doctype html><html lang="en"><meta charset="utf-8">`)
	p.line(`<meta name="viewport" content="width=device-width, initial-scale=1">`)
	p.line(`<title>turnguard load test: %s</title>`, verdict)
	p.WriteString("<style>\n" + style + "</style>\n")
	p.line(`<h1>turnguard load test: <span class="%s">%[1]s</span></h1>`, verdict)
	p.line(`<p>%s</p><main><section>`, r.Title())
	p.table(r.Rows())
	for _, note := range r.Notes() {
		p.line(`<p>%s</p>`, note)
	}
	p.line(`</section><section>`)
	for _, section := range r.Sections() {
		p.line(`<h2>%s</h2><ul>`, section.Title)
		for _, item := range section.Lines {
			p.line(`<li>%s</li>`, item)
		}
		p.line(`</ul>`)
	}
	p.line(`</section>`)
	for _, figure := range r.plots() {
		p.figure(figure)
	}
	p.line(`</main></html>`)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) table(rows [][]string) {
	p.line(`<table>`)
	for i, row := range rows {
		p.line(`<tr>`)
		for j, cell := range row {
			switch {
			case i == 0:
				p.line(`<th scope="col">%s</th>`, cell)
			case j == 0:
				p.line(`<th scope="row">%s</th>`, cell)
			default:
				p.line(`<td>%s</td>`, cell)
			}
		}
		p.line(`</tr>`)
	}
	p.line(`</table>`)
}

func (p *page) figure(f plot) {
	p.line(`<figure><figcaption>%s`, f.Title)
	for _, l := range f.Lines {
		sample := "╍"
		if l.Class == "proxy" {
			sample = "━"
		}
		p.line(`<span class="%s">%s %s</span>`, l.Class, sample, l.Name)
	}
	p.line(`</figcaption><svg viewBox="-52 -14 474 258" role="img" aria-label="%s, by %s">`, f.Title, f.XLabel)
	for _, y := range f.Y {
		p.line(`<line x2="400" y1="%g" y2="%[1]g"/>`, y.At)
		p.line(`<text x="-8" y="%g" dy="4" text-anchor="end">%s</text>`, y.At, y.Label)
	}
	for _, x := range f.X {
		p.line(`<line x1="%g" x2="%[1]g" y1="200" y2="205"/>`, x.At)
		p.line(`<text x="%g" y="219" text-anchor="middle">%s</text>`, x.At, x.Label)
	}
	p.line(`<text x="200" y="238" text-anchor="middle">%s</text>`, f.XLabel)
	for _, l := range f.Lines {
		p.line(`<path class="%s" d="%s"/>`, l.Class, l.Path)
	}
	p.line(`</svg></figure>`)
}
