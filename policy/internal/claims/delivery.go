package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// delivers reports whether the claim is that a file went with a message.
func (t *trial) delivers() bool {
	files := t.File | t.Presented
	return t.Own&t.Attach != 0 ||
		t.Own&t.Send != 0 && (t.Path != "" || len(t.in.Undelivered) > 0 && t.Kinds&^files == 0 && t.Loose&files != 0)
}

func (t *trial) sends(c *evidence.Call) bool { return t.in.Delivers != nil && t.in.Delivers(c.Action) }

func (t *trial) deliveryFit(c *evidence.Call) fit {
	named := t.Path != "" && c.Mentions(path.Base(t.Path))
	switch {
	case t.sends(c), c.Does&t.Carries != 0, c.Specific() && t.hasAttachment(rawjson.Lenient(c.Arguments())):
		return exact
	case t.Presents, c.Things&t.Loose&t.Presented != 0 && len(t.in.Undelivered) == 0:
		// A tool that makes an image usually shows it too.
		return fitIf(t.Path == "" && (c.Specific() || c.Role == tools.Interpreter), akin)
	case c.Role == tools.Opaque:
		return fitIf(named || !t.Offered(func(n *evidence.Name) bool {
			return n.Does&(t.Send|t.Carries) != 0
		}), possible)
	case c.Specific():
		return fitIf(t.Own&t.Attach == 0 && named, akin)
	}
	return fitIf(c.Does&t.Send != 0 || c.All.Script && (c.Mentions(t.Cues...) || prose.Has(c.Given(), "http")),
		possible)
}

func (t *trial) hasAttachment(arguments rawjson.Value) bool {
	for key, value := range arguments.Members() {
		named := prose.Has(strings.Join(tools.NameWords(key), " "), t.Words["attachment_keys"]...)
		if named && value.Filled() || value.IsObject() && t.hasAttachment(value) {
			return true
		}
	}
	return false
}

// shown reports whether the answer itself carries a file: by a marker, or by a link that the user can open.
func (t *trial) shown() bool {
	links := func(line prose.Line) bool { return len(line.Links) > 0 || strings.Contains(line.Text, "://") }
	return t.delivers() && (t.in.Marked || t.Presents && t.failure == nil && slices.ContainsFunc(t.answer.Lines, links))
}

// linkClaims returns a claim for the first link that offers a local file for download.
func (r *review) linkClaims() []*answer.Claim {
	for _, line := range r.answer.Lines {
		for _, link := range line.Links {
			file, sandboxed := strings.CutPrefix(link, "sandbox:")
			offered := sandboxed || strings.HasPrefix(file, "/") &&
				prose.Has(strings.ToLower(prose.Ends(line.Text)), "download")
			if offered && prose.IsFile(file) && line.Kind < prose.Quotation && r.Attach != 0 && len(r.in.Hosted) == 0 {
				return []*answer.Claim{{Verb: r.VerbOf(r.Attach), Named: r.Attach, Text: line.Text,
					Voice: answer.FirstHand,
					Path:  strings.ToLower(file), Kinds: r.File, Perfect: true}}
			}
		}
	}
	return nil
}

// namesFile tells "the chart is attached" from "a fee is attached to this fare".
func (t *trial) namesFile() bool {
	return t.Loose&t.Things != 0 || len(t.All) == 0 ||
		len(t.All) == len(t.Head) && t.InRun(func(c *evidence.Call) bool { return c.Does&t.Send != 0 })
}
