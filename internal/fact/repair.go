package fact

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/transcript"
)

// Repair is a transcript.Repair as it is stored. The fact's Text is all that it
// puts in; what it keeps of a result comes from the request each time.
type Repair struct {
	Defect transcript.Defect `json:"defect"`
	Keep   int               `json:"keep,omitempty"`
	Rule   transcript.Rule   `json:"rule,omitzero"`
}

// repairs returns the stored repairs that apply to t.
func (m *Memory) repairs(t *transcript.Transcript) []transcript.Repair {
	labels := map[transcript.Defect]map[label]bool{}
	var repairs []transcript.Repair
	for _, anchor := range slices.Sorted(maps.Keys(m.facts[Repaired])) {
		switch f := m.Find(Repaired, anchor); {
		case f.Repair == nil || t.Form == nil:
		case f.Repair.Rule.Name != "":
			repairs = append(repairs, f.Rule())
		default:
			mark(labels, f.Repair.Defect, label{f.Tool, f.CallID})
		}
	}
	for repair, anchor := range repairAnchors(t, labels) {
		if f := m.Find(Repaired, anchor); f != nil && f.Repair != nil {
			repair.Text, repair.Keep = f.Text, f.Repair.Keep
			repairs = append(repairs, repair)
		}
	}
	return repairs
}

// Rule returns the repair of a Repaired fact that has a rule.
func (f *Fact) Rule() transcript.Repair {
	return transcript.Repair{Defect: f.Repair.Defect, Rule: f.Repair.Rule, Text: f.Text}
}

func ruleFact(repair transcript.Repair) Fact {
	rule := repair.Rule
	anchor := fmt.Sprintf("%s.%s.%s", repair.Defect, rule.Name, Digest(rule.Of, strconv.Itoa(rule.Limit)))
	return Fact{Kind: Repaired, Anchor: anchor, Text: repair.Text, Repair: &Repair{Defect: repair.Defect, Rule: rule}}
}

// learnRepairs returns the facts that replay what after adds to before.
func learnRepairs(t *transcript.Transcript, before, after []transcript.Repair) []Fact {
	added := map[transcript.Repair]transcript.Repair{}
	for _, repair := range after {
		added[repair.Site()] = repair
	}
	for _, repair := range before {
		delete(added, repair.Site())
	}
	labels := map[transcript.Defect]map[label]bool{}
	var facts []Fact
	for _, repair := range after {
		switch _, isNew := added[repair.Site()]; {
		case isNew && repair.IsRule():
			facts = append(facts, ruleFact(repair))
		case isNew:
			mark(labels, repair.Defect, repairLabel(repair))
		}
	}
	learnt := map[string]bool{}
	for site, anchor := range repairAnchors(t, labels) {
		if repair, ok := added[site]; ok && !learnt[anchor] {
			learnt[anchor] = true
			l, stored := repairLabel(site), &Repair{Defect: repair.Defect, Keep: repair.Keep}
			facts = append(facts, Fact{
				Kind: Repaired, Anchor: anchor, Tool: l.tool, CallID: l.callID, Text: repair.Text, Repair: stored,
			})
		}
	}
	return facts
}

func mark(labels map[transcript.Defect]map[label]bool, defect transcript.Defect, l label) {
	if labels[defect] == nil {
		labels[defect] = map[label]bool{}
	}
	labels[defect][l] = true
}

func repairLabel(site transcript.Repair) label {
	switch {
	case site.Result != nil:
		return resultLabel(site.Result)
	case site.Call != nil:
		return label{site.Call.Tool, site.Call.ID}
	}
	return label{}
}

// repairAnchors yields the anchor of each site that has one of its defect's labels.
func repairAnchors(
	t *transcript.Transcript,
	labels map[transcript.Defect]map[label]bool,
) iter.Seq2[transcript.Repair, string] {
	return func(yield func(transcript.Repair, string) bool) {
		for _, defect := range slices.Sorted(maps.Keys(labels)) {
			a := siteAnchors{Transcript: t, seen: occurrences{}, turns: map[int]string{}}
			for site := range t.Sites(defect) {
				if labels[defect][repairLabel(site)] && !yield(site, string(defect)+"."+a.anchor(site)) {
					return
				}
			}
		}
	}
}

// siteAnchors names the sites of one defect, in order.
type siteAnchors struct {
	*transcript.Transcript
	seen  occurrences
	turns map[int]string
}

func (a siteAnchors) anchor(site transcript.Repair) string {
	// Another model may refuse the stand-in that this one needs.
	if site.Defect.Habitual() {
		return Digest(a.Model)
	}
	l := repairLabel(site)
	d := newDigest(l.tool, l.callID)
	switch {
	case site.Part.Kind == transcript.MediaPart:
		d.file(site.Part)
	case site.Call != nil:
		d.call(site.Call)
	case site.Defect == transcript.OversizedResult:
		d.ends(site.Result.Content.String())
	case site.Result == nil:
		d.add(a.turn(site.Turn))
	}
	return a.seen.anchor(d.sum())
}

// turn leaves out the content of results, which runtimes clear as they age.
func (a siteAnchors) turn(i int) string {
	if a.turns[i] == "" {
		turn := &a.Turns[i]
		d := newDigest(strconv.Itoa(int(turn.Role)), turnLabel(turn).callID)
		d.text(turn.Text.String())
		for j := range turn.Calls {
			d.call(&turn.Calls[j])
		}
		a.turns[i] = d.sum()
	}
	return a.turns[i]
}

func (d digest) file(part transcript.Part) {
	if part.Data.Exists() {
		d.ends(part.Data.Str())
	} else {
		d.value(part.Source)
	}
}

// ends adds enough of s to know it again, since hashing megabytes would slow every later request.
func (d digest) ends(s string) {
	n := min(len(s), 16<<10)
	d.add(strconv.Itoa(len(s)), s[:n], s[len(s)-n:])
}
