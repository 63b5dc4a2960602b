package transcript

import "iter"

// Sites yields the places that have a defect, oldest first. For a defect that structure
// cannot prove, it yields those that might: every file, call, result or piece of reasoning.
func (t *Transcript) Sites(defect Defect) iter.Seq[Repair] {
	return func(yield func(Repair) bool) {
		for i := range t.Turns {
			for _, site := range t.sitesIn(i, defect) {
				site.Defect, site.Turn = defect, i
				if !yield(site) {
					return
				}
			}
		}
	}
}

func (t *Transcript) sitesIn(i int, defect Defect) []Repair {
	turn := &t.Turns[i]
	if len(turn.Source) == 0 && defect != MissingResult {
		return nil
	}
	switch defect {
	case MissingResult:
		return turn.callSites(func(c *Call) bool { return c.Result == nil })
	case BadArguments, OversizedArguments:
		return turn.callSites(func(c *Call) bool { return c.Source.Exists() })
	case MisplacedResult:
		return t.misplaced(i)
	case OrphanResult:
		hosted := t.Form.Layout().HostedResult
		return turn.resultSites(func(r *Result) bool {
			return r.Written == nil && r.Call == nil && (hosted == "" || r.Source.Get("type").Str() != hosted)
		})
	case SplitPair:
		return t.splitPairs(i)
	case SecondResult:
		return turn.resultSites(func(r *Result) bool { return r.Written == nil && r.Call != nil && r.Call.Result != r })
	case EmptyResult:
		return turn.resultSites(func(r *Result) bool { return r.Written == nil && blankValue(r.Content.Value()) })
	case OversizedResult:
		return turn.resultSites(func(*Result) bool { return true })
	case EmptyText:
		return t.partSites(i, Part.Empty)
	case EmptyMessage:
		return t.emptyMessages(turn)
	case BadReasoning:
		return wholeTurn(turn.Role == Assistant && t.Form.Reasons(turn))
	case MissingSignature, MissingReasoning:
		return wholeTurn(turn.FirstCall() != nil && !turn.FirstCall().Written)
	case WrongMediaType, BrokenMedia, OversizedMedia, RefusedMedia:
		return t.partSites(i, func(p Part) bool { return p.Kind == MediaPart })
	}
	return nil
}

// splitPairs finds the halves of the provider's own calls whose other half is gone, or lies beyond the user's words.
func (t *Transcript) splitPairs(i int) (sites []Repair) {
	turn := &t.Turns[i]
	if turn.Role != Assistant {
		return nil
	}
	for j := range turn.Calls {
		call := &turn.Calls[j]
		if !call.Hosted || call.ID == "" {
			continue
		}
		// A call may wait for the runtime's results, and get its own at the start of the next reply.
		end := len(t.Turns)
		if call.Result != nil {
			end = call.Result.Turn
		}
		for next := i + 1; next < end; next++ {
			if _, only := t.leadingResults(&t.Turns[next]); !only || !Blank(t.Turns[next].Text.String()) {
				sites = append(sites, Repair{Call: call, Result: call.Result})
				break
			}
		}
	}
	for j := range turn.Results {
		if result := &turn.Results[j]; result.Call == nil {
			sites = append(sites, Repair{Result: result})
		}
	}
	return sites
}

func wholeTurn(has bool) []Repair {
	if !has {
		return nil
	}
	return make([]Repair, 1)
}

func (t *Turn) callSites(has func(*Call) bool) (sites []Repair) {
	for i := range t.Calls {
		if call := &t.Calls[i]; !call.Hosted && !call.Written && has(call) {
			sites = append(sites, Repair{Call: call})
		}
	}
	return sites
}

// resultSites leaves out the results in a model's turn, which the provider made.
func (t *Turn) resultSites(has func(*Result) bool) (sites []Repair) {
	for i := range t.Results {
		result := &t.Results[i]
		// An item that names no call, such as an approval, is not a tool's result.
		if (t.Role != Assistant && result.CallID+result.Tool != "" || result.Written != nil) && has(result) {
			sites = append(sites, Repair{Result: result})
		}
	}
	return sites
}

func (t *Transcript) partSites(i int, has func(Part) bool) (sites []Repair) {
	for site := range t.Parts(i) {
		if has(site.Part) {
			sites = append(sites, site)
		}
	}
	return sites
}

// emptyMessages gives each item as the Part's Source, and its empty member as the Data.
func (t *Transcript) emptyMessages(turn *Turn) (sites []Repair) {
	layout := t.Form.Layout()
	for _, item := range turn.Source {
		if !turn.speaks(layout, item) {
			continue
		}
		content := item.Get(layout.Content)
		beside := layout.Calls != "" && len(turn.Calls) > 0
		if blankValue(content) && (!beside || content.Exists()) {
			sites = append(sites, Repair{Call: turn.callIf(beside), Part: Part{Source: item, Data: content}})
		} else if calls := item.Get(layout.Calls); calls.IsArray() && !calls.Filled() {
			sites = append(sites, Repair{Part: Part{Source: item, Data: calls}})
		}
	}
	return sites
}

func (t *Turn) callIf(wanted bool) *Call {
	if !wanted {
		return nil
	}
	return &t.Calls[0]
}

// misplaced finds the results of a turn's calls that do not come straight after it.
func (t *Transcript) misplaced(i int) (sites []Repair) {
	turn := &t.Turns[i]
	if turn.FirstCall() == nil {
		return nil
	}
	placed := map[*Result]bool{}
	for _, result := range t.Answers(i) {
		placed[result] = true
	}
	for _, site := range turn.callSites(func(c *Call) bool { return c.Result != nil && c.Result.Source.Exists() }) {
		if site.Result = site.Call.Result; !placed[site.Result] {
			sites = append(sites, site)
		}
	}
	return sites
}

// AnswerTurn returns the index of the turn at which the results of turn i's calls belong.
func (t *Transcript) AnswerTurn(i int) int {
	// The bound keeps the work linear on a history of nothing but model turns.
	const maxMerged = 64
	next := i + 1
	for next < len(t.Turns) && (len(t.Turns[next].Source) == 0 ||
		t.Form.Layout().Nested && t.Turns[next].Role == Assistant && next-i < maxMerged) {
		next++
	}
	return next
}

// Answers returns the results that come straight after turn i, before anything else is said.
func (t *Transcript) Answers(i int) (results []*Result) {
	for next := t.AnswerTurn(i); next < len(t.Turns) && t.Turns[next].Role != Assistant; next++ {
		turn := &t.Turns[next]
		leading, only := t.leadingResults(turn)
		for j := range leading {
			results = append(results, &turn.Results[j])
		}
		if !only {
			break
		}
	}
	return results
}

// leadingResults counts the results that open a turn, and reports whether it holds nothing else.
func (t *Transcript) leadingResults(turn *Turn) (n int, only bool) {
	layout := t.Form.Layout()
	if !layout.Nested || len(turn.Results) == 0 {
		return len(turn.Results), len(turn.Results) > 0
	}
	for part := range turn.Source[0].Get(layout.Content).Items() {
		if n == len(turn.Results) || part != turn.Results[n].Source {
			return n, false
		}
		n++
	}
	return n, true
}
