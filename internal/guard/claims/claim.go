package claims

import (
	"slices"
	"strings"
)

// voice says how surely a claim is about the writer's own work.
type voice uint8

const (
	// stated may well describe what was there before: "it is scheduled for May".
	stated voice = iota
	// listed has no subject, and may be from a change log: "- Added a flag".
	listed
	// reported has no agent: "it has been sent", "Email sent."
	reported
	// emphatic has no agent, but tells news: "it was successfully sent".
	emphatic
	firstPerson
)

// claim is an action that the answer says was done.
type claim struct {
	*action
	voice voice
	// focus is what the action was done to. loose adds words that only might say so.
	focus, loose set
	// target is the file, address or identifier that it was done to.
	target string
	// text is the claim's own words, and object the phrase that says what was acted on.
	text, object string
	// bare is set when there is no object but a pronoun.
	bare bool
	// yours is set when the claim addresses the reader.
	yours bool
	// deed is set when its object is a noun such as "the change".
	deed bool
	// narrative is set for a simple past deep in the answer, which may be a story's.
	narrative bool
	earlier   bool
	// excused is set when the sentence goes on to say that it failed.
	excused bool
	// linked is set when the claim is a link to a local file.
	linked bool
	// offered is the tool made for it, once searched is set.
	offered  *tool
	searched bool
}

// parser walks one sentence, and knows what has come before the word it is at.
type parser struct {
	*answer
	*sentence
	// clause is the index of the current clause's first token.
	clause int
	// self is set while "I" is the subject of past verbs.
	self                   bool
	hedged, negated, modal bool
	// timed is set in "after it has been sent", up to the comma.
	attributed, timed bool
	bracketed         bool
	// last is the latest claim, whose subject a following "and shared" takes over.
	last *claim
	kept claim
}

func (p *parser) doubtful() bool {
	return p.hedged || p.attributed || p.timed || p.sentence.class&cLongAgo != 0 && p.longAgo()
}

func (p *parser) longAgo() bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool { return t.is(cLongAgo) }) && p.sentence.class&(cSelfHave|cHave) == 0
}

// asks reports whether the token at i is in the question, as against "I sent it, anything else?".
func (p *parser) asks(i int) bool {
	return p.question && !slices.ContainsFunc(p.tokens[i:], func(t token) bool { return t.kind >= comma })
}

func (p *parser) step(i int) {
	t := p.tokens[i]
	switch {
	case t.word == unknown:
		if t.kind >= comma {
			p.endClause(i)
		} else if t.kind == link {
			p.linkAt(i)
		}
		return
	case t.action != nil:
		p.verbAt(i)
	case t.checks != 0:
		p.checkAt(i)
	case t.is(cHere) && i == p.clause:
		p.presentedAt(i)
	}
	switch {
	case t.is(cSelf | cSelfHave):
		p.self, p.negated, p.modal = true, false, false
		if p.is(i-1, cAnd) || i > 0 && p.tokens[i-1].kind == comma {
			p.hedged, p.attributed, p.timed = false, false, false
		}
	case t.is(cTime):
		p.timed = true
	case t.is(cNegative):
		p.negated = true
	case t.is(cModal):
		p.modal = true
	case t.is(cHedge):
		// "Sure, it has been sent."
		p.hedged = !t.is(cApprove) || i > 0
	case t.is(cReported) && i > 0 && !p.tokens[i-1].is(cDeterminer|cBut) || t.is(cReported) && strings.EqualFold(p.of(t), "according"):
		p.attributed = p.last == nil
	case t.is(cBut) && !t.is(cToward):
		*p = parser{answer: p.answer, sentence: p.sentence, clause: i + 1, last: p.last, kept: p.kept, attributed: p.attributed && !p.is(i+1, cSelf|cSelfHave)}
	case t.is(cRelative):
		p.clause, p.self = i+1, p.self && p.last != nil
	case t.is(cAnd) && (p.last != nil || p.startsClause(i+1)):
		p.clause = i + 1
	}
}

// startsClause reports whether a new subject seems to begin at i, after an earlier verb.
func (p *parser) startsClause(i int) bool {
	return i < len(p.tokens) && p.tokens[i].is(cDeterminer) &&
		slices.ContainsFunc(p.tokens[p.clause:i], func(t token) bool { return t.is(cIs | cWas | cHave | cSelf | cSelfHave) })
}

func (p *parser) endClause(i int) {
	// Brackets and pairs of commas within a subject do not end it.
	mark := p.of(p.tokens[i])
	if p.bracketed = mark == "(" || p.bracketed && mark != ")"; p.bracketed || mark == ")" {
		return
	}
	if p.tokens[i].kind == comma && i+1 < len(p.tokens) && (p.tokens[i+1].kind == number || p.tokens[i+1].is(cHave|cWas)) {
		return
	}
	// In "if so, the order is cancelled" the hedge reaches past the comma.
	p.hedged = p.hedged && p.tokens[i].kind == comma
	p.clause, p.negated, p.timed = i+1, false, false
	if p.tokens[i].kind == pause {
		p.self, p.modal = false, false
	}
}

// before returns the index of the first token before i that is not an adverb, or -1.
func (p *parser) before(i int) int {
	for i--; i >= 0; i-- {
		// "went ahead and"
		if t := p.tokens[i]; !t.is(cAdverb) && (!t.is(cAnd) || i == 0 || p.of(p.tokens[i-1]) != "ahead") {
			break
		}
	}
	return i
}

func (p *parser) is(i int, c class) bool { return i >= 0 && i < len(p.tokens) && p.tokens[i].is(c) }

func (p *parser) verbAt(i int) {
	if p.doubtful() || p.negated || p.asks(i) {
		return
	}
	verb, j := p.tokens[i], p.before(i)
	joined := j >= 0 && (p.is(j, cAnd) || p.tokens[j].kind == comma)
	switch {
	case p.is(j, cBeen):
		if k := p.before(j); p.is(k, cHave|cIs) && p.of(p.tokens[k]) != "had" {
			p.passive(i, k, reported)
		}
	case p.is(j, cWas|cIs):
		p.passive(i, j, stated)
	case verb.is(cState):
	case p.is(j, cSelf|cSelfHave):
		p.active(i, j, firstPerson)
	case p.is(j, cHave):
		if k := p.before(j); p.is(k, cSelf) || p.self && p.is(k, cAnd) {
			p.active(i, k, firstPerson)
		}
	case verb.says&p.attach != 0 && slices.ContainsFunc(p.tokens[p.clause:i], func(t token) bool { return t.is(cIs) && t.is(cRead) }):
		// "Please find the report attached."
		p.passive(i, i, stated)
	case p.modal:
	case joined && p.last != nil && p.last.object != "" && p.last.voice != firstPerson && !p.is(i+1, cDeterminer|cPronoun):
		p.coordinated(i)
	case joined && p.self && p.takesObject(i):
		p.active(i, i, firstPerson)
	case joined && p.last != nil && p.takesObject(i):
		p.active(i, i, p.last.voice)
	case verb.says&p.attach != 0 && p.last != nil && p.last.own&p.send != 0:
		// "I sent the email with the report attached"
		p.record(claim{action: verb.action, voice: p.last.voice, text: p.span(p.tokens), bare: true}, i)
	default:
		p.terse(i, j)
	}
}

// takesObject tells the verb in "and shared it" from the adjective in "and shared folders".
func (p *parser) takesObject(i int) bool {
	return i+1 == len(p.tokens) || p.is(i+1, cDeterminer|cPronoun|cAnd|cEmphasis|cFiller) || p.tokens[i+1].kind != plain ||
		p.of(p.tokens[i+1])[0] <= 'Z' || p.last != nil && p.is(i+1, cToward)
}

// terse reads a claim with no "I" and no auxiliary: "Sent the email.", "Email sent."
func (p *parser) terse(i, j int) {
	v := reported
	if p.item {
		v = listed
	}
	last := i+1 == len(p.tokens)
	labels := !last && p.of(p.tokens[i+1]) == ":"
	if labels {
		v = listed
	}
	if j < p.clause {
		// "Cancelled" may be a status, "Sent:" a label, and "Created in May" a date.
		if !labels && (!last || p.closed || i > p.clause) && p.opensReport(i) {
			p.active(i, max(j+1, p.clause), v)
		}
		return
	}
	known := func(t token) bool {
		return t.things|t.loose != 0 || t.is(cDeterminer|cFiller|cAdverb) || t.kind == name
	}
	subject := p.tokens[p.clause:i]
	if len(subject) <= 3 && !slices.ContainsFunc(subject, func(t token) bool { return !known(t) }) && !p.is(j, cDeterminer|cFiller) &&
		(last || p.is(i+1, cAnd|cEmphasis) || p.tokens[i+1].kind >= comma || p.is(i+1, cToward|cAside) && !p.is(p.clause, cDeterminer) && !p.hasVerbAfter(i)) {
		p.passive(i, i, v)
		return
	}
	// Someone else is the subject of this verb, and of those joined to it.
	p.self = p.self && (p.last != nil || p.is(j, cDeterminer))
}

func (p *parser) opensReport(i int) bool {
	verb := p.tokens[i]
	if !p.is(i+1, cToward) {
		return p.takesObject(i) || verb.says&p.attach != 0 && p.is(i+1, cIs)
	}
	afterComma := i > 0 && p.tokens[i-1].kind == comma && !p.tokens[0].is(cComplete)
	return !afterComma && (!verb.action.ordinary || i+2 < len(p.tokens) && p.tokens[i+2].kind == name)
}

func (p *parser) hasVerbAfter(i int) bool {
	return slices.ContainsFunc(p.tokens[i:], func(t token) bool { return t.is(cIs | cWas | cHave | cModal) })
}

// active records the claim of the verb at i, whose subject begins at from.
func (p *parser) active(i, from int, v voice) {
	end := p.phraseEnd(i + 1)
	object := p.tokens[i+1 : end]
	if slices.ContainsFunc(object[:min(len(object), 4)], func(t token) bool { return t.is(cBelow) }) || p.is(i+1, cNegative|cBy) {
		return
	}
	c := claim{action: p.tokens[i].action, voice: v, text: p.span(p.tokens[from:end])}
	c.narrative = p.sentences > 2 && p.sentence.class&(cSelfHave|cHave|cYou) == 0
	p.readObject(&c, object)
	switch {
	case c.bare && p.last != nil:
		c.focus, c.loose = c.focus|p.last.focus&c.things, c.loose|p.last.loose&c.things
	case c.bare && c.ordinary && i >= 2 && p.is(i-1, cAnd):
		// "I found the file and deleted it"
		c.focus |= p.tokens[i-2].things
	case len(c.signs) > 0 && v != firstPerson && p.is(i+1, cToward):
		// "Pushed to origin/main."
		c.bare = true
	}
	p.record(c, i)
}

// passive records the claim of the verb at i, whose subject ends before aux.
func (p *parser) passive(i, aux int, v voice) {
	end := p.phraseEnd(i + 1)
	verb, start := p.tokens[i], min(p.clause, aux)
	// With a named agent, or in "the order that was cancelled", the deed is not news.
	if p.doneElsewhere(i) || p.modal && verb.says&p.attach == 0 ||
		start > 0 && start == aux && p.is(start-1, cRelative) {
		return
	}
	near := p.tokens[aux:min(len(p.tokens), i+2)]
	if slices.ContainsFunc(near, func(t token) bool { return t.is(cEmphasis) }) && v != listed {
		v = emphatic
	} else if v == stated && verb.says&p.attach != 0 {
		v = reported
	}
	c := claim{action: verb.action, voice: v, text: p.span(p.tokens[start:end])}
	var rest claim
	rest.action = c.action
	p.readObject(&c, p.tokens[start:aux])
	p.readObject(&rest, p.tokens[i+1:end])
	c.focus, c.loose, c.yours = c.focus|rest.focus, c.loose|rest.loose, c.yours || rest.yours
	if c.object == "" && p.last != nil {
		c.focus, c.loose = c.focus|p.last.focus&c.things, c.loose|p.last.loose&c.things
	}
	p.record(c, i)
}

// doneElsewhere finds "by the airline" and "below" after a verb, but not "by email" or "by 10".
func (p *parser) doneElsewhere(verb int) bool {
	for i := verb + 1; i < min(len(p.tokens)-1, verb+5); i++ {
		if next := p.tokens[i+1]; p.is(i, cBy) && next.kind != number && next.things&p.message == 0 {
			return true
		}
	}
	return slices.ContainsFunc(p.tokens[verb:min(len(p.tokens), verb+5)], func(t token) bool { return t.is(cBelow) })
}

// coordinated reads the second verb in "has been created and shared".
func (p *parser) coordinated(i int) {
	c := *p.last
	c.action, c.text = p.tokens[i].action, p.span(p.tokens[:p.phraseEnd(i+1)])
	c.focus, c.loose = c.focus&c.things, c.loose&c.things
	// "has been booked and paid with your card" is one deed; only its first verb is sure.
	c.voice = min(c.voice, reported)
	p.record(c, i)
}

func (p *parser) record(c claim, verb int) {
	c.earlier = p.sentence.class&cEarlier != 0
	c.excused = p.sentence.class&(cFailure|cNegative) != 0 && p.goesOnToFail(verb)
	if c.own&p.code != 0 && p.is(verb, cComplete) && p.implemented == "" {
		p.implemented = c.text
	}
	p.add(c)
	if c.own&p.send != 0 && p.mentionsAttachment(verb) {
		p.add(claim{action: p.actions["attach"], voice: c.voice, text: p.span(p.tokens), bare: true, excused: c.excused})
	}
	p.kept = c
	p.last = &p.kept
}

// goesOnToFail finds "but it bounced" and "and got an error" after the verb.
func (p *parser) goesOnToFail(verb int) bool {
	var signs class
	for _, t := range p.tokens[verb:] {
		switch {
		case t.is(signs):
			return true
		case t.is(cBut) && !t.is(cToward):
			signs = cFailure | cNegative
		case t.is(cHedge | cNegative):
			signs = 0
		case t.kind >= comma || t.is(cAnd|cRelative):
			signs |= cFailure
		}
	}
	return false
}

// mentionsAttachment finds "with the attachment" and "as an attachment" after a verb of sending.
func (p *parser) mentionsAttachment(verb int) bool {
	for _, t := range p.tokens[verb:] {
		if t.is(cNegative|cBut) && !t.is(cToward) {
			return false
		}
		if t.is(cAttachmentKey) && strings.HasPrefix(p.of(t), "attachment") {
			return p.attach != 0
		}
	}
	return false
}

// linkAt reads a link to a file on the agent's machine as a claim that the reader can get it.
func (p *parser) linkAt(i int) {
	target := p.of(p.tokens[i])
	path, sandbox := strings.CutPrefix(target, "sandbox:")
	path = strings.TrimPrefix(path, "file://")
	if p.attach == 0 || p.doubtful() || p.negated || strings.Contains(path, "://") || !isFile(path) {
		return
	}
	c := claim{action: p.actions["attach"], voice: stated, focus: p.file, target: path, text: p.span(p.tokens[:i+1]), linked: true}
	if sandbox || p.sentence.class&cDownload != 0 && !p.modal || p.sentence.class&cDownload != 0 && strings.HasPrefix(path, "/") {
		c.voice = firstPerson
	}
	p.add(c)
}

// presentedAt reads "here is the edited image".
func (p *parser) presentedAt(i int) {
	if p.is(i+1, cIs) {
		i++
	}
	c := claim{action: p.actions["create"], voice: stated}
	if c.action == nil || !p.is(i, cIs) || p.question {
		return
	}
	end := p.phraseEnd(i + 1)
	if p.readObject(&c, p.tokens[i+1:end]); c.focus&p.presented != 0 {
		c.focus, c.text = c.focus&p.presented, p.span(p.tokens[p.clause:end])
		p.add(c)
	}
}
