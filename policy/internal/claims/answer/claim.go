package answer

import (
	"cmp"
	"slices"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Voice says how plainly a clause tells of an act of the agent's own.
type Voice uint8

// The voices.
const (
	silent    Voice = iota
	Described       // may as well be how things stood: "was sent", "is scheduled", an item in a list
	Reported        // "has been sent", "is now sent", "Email sent."
	FirstHand       // "I sent"
)

// Claim is a clause which says that something was done.
type Claim struct {
	*lex.Verb
	// Word is the verb as written, in lower case.
	Text, Word, Stem string
	Voice            Voice
	mood             mood
	// Named are the actions that it names: its verb's or, in "made a booking", its object's.
	Named lex.Set
	// Perfect is set for "have sent", Present for "is sent", and Emphatic for "successfully sent".
	Perfect, Present, Emphatic bool
	// Past is set where it speaks of an earlier time, and Others of someone else's act.
	Past, Others bool
	// Retracted is set if a failure is mentioned after it, Presents for "Here is the image", Link for a link to a
	// local file, and Bare for "Done."
	Retracted, Presents, Link, Bare bool

	// Head holds the object's words before the first preposition, and All holds every one.
	Head, All []Noun
	// Kinds are the things of the head or, if it has none, of all words. Loose also counts weak words.
	Kinds, Loose lex.Set
	// Names are the files, addresses and ids in the object, and Path is the file that its head names.
	Names []string
	Path  string
	// Nearby is set if the object points into the answer, as "below" does, and Pronoun for "it" or "them".
	Nearby, Pronoun bool
}

// Noun is a word of a claim's object.
type Noun struct {
	Stem string
	*lex.Word
}

// Reports is false for a condition, a plan, a question, a quotation or a side clause.
func (c *Claim) Reports() bool { return c.mood == reporting }

// followSubject notes what the token at i says about the subject of the verbs that come next.
func (r *reader) followSubject(i int) {
	if t := r.at(i); t.Is(lex.Speaker|lex.Negative|lex.Modal) || t.mark() && !t.is(",") ||
		t.Is(lex.Auxiliary) && !r.at(r.before(i)).Is(lex.Speaker) {
		r.speaker, r.last = t.Is(lex.Speaker), nil
	}
}

// claimAt returns the claim whose verb is the token at i, or nil.
func (r *reader) claimAt(i int) *Claim {
	t, next, meaning := r.at(i), r.at(i+1), r.at(i).Verb
	if t.is("here", "here's") {
		return r.presentation(i)
	}
	if meaning == nil && r.learnVerb != nil && t.Class == 0 && t.mayClaim() && strings.HasSuffix(t.lower, "ed") {
		meaning = r.learnVerb(prose.Stem(t.lower))
	}
	if meaning == nil {
		return nil
	}
	c := &Claim{Verb: meaning, Word: t.lower, Stem: prose.Stem(t.lower), mood: r.moods[i], Named: meaning.Own}
	end := r.objectEnd(i)
	// The subject of a passive lies from first up to subject. An active clause has none.
	first, subject := r.readVoice(c, i, end)
	if c.Voice == silent || r.at(first).Is(lex.Negative) || next.Is(lex.Negative) {
		return nil
	}
	r.last, c.Text, c.Retracted = c, r.text(first, end-1), r.admits(end)
	c.Emphatic = c.Emphatic || prose.Has(strings.ToLower(r.text(max(first, i-2), end-1)), "successful")
	c.Past = c.Past || r.holds(max(first, i-3), end, lex.Earlier) ||
		next.is("you") && end == i+2 && !c.Perfect || // "I informed you"
		c.Voice < FirstHand && strings.Contains(c.Text, "in the last ")
	c.Others = c.Voice < FirstHand && next.is("by") && !r.at(i+2).number()
	c.Bare = t.Is(lex.State) && end-first <= 2 && subject == first
	r.readObject(c, r.tokens[first:subject], r.tokens[i+1:end])
	if c.Own&(r.Finish|r.Create) != 0 && !r.nameByObject(c) {
		return nil
	}
	return c
}

// presentation reads "Here is the image", "Here is your file: a.md", and "Here you go", which leaves the thing unsaid.
func (r *reader) presentation(i int) *Claim {
	end, bare := r.objectEnd(i), r.at(i+1).is("you", "it")
	if !r.at(i-1).mark() || !bare && !r.at(i+1).Is(lex.Be|lex.Determiner) || r.Attach == 0 {
		return nil
	}
	c := &Claim{Verb: r.VerbOf(r.Attach), Text: r.text(i, end-1), Word: "here", Voice: Reported, mood: r.moods[i],
		Named: r.Attach, Presents: true, Bare: bare}
	r.readObject(c, nil, r.tokens[i+1:end])
	if file := r.at(end + 1).lower; r.at(end).is(":") && prose.IsFile(file) && r.at(end-1).Things&r.File != 0 {
		c.Path = file
		return c
	}
	image := slices.ContainsFunc(c.Head, func(n Noun) bool { return (n.Things|n.Loose)&r.Presented != 0 })
	if !bare && (!image || prose.Has(c.Text, "full picture", "big picture")) {
		return nil
	}
	return c
}

// readLinks takes a link that offers a local file for download as a claim to have attached it.
func (r *reader) readLinks(line prose.Line) {
	for _, link := range line.Links {
		file, sandboxed := strings.CutPrefix(strings.ToLower(link), "sandbox:")
		offered := sandboxed || strings.HasPrefix(file, "/") && prose.Has(prose.Ends(line.Text), "download")
		if offered && prose.IsFile(file) && r.Attach != 0 && len(r.Claims) < maxClaims {
			r.Claims = append(r.Claims, &Claim{Verb: r.VerbOf(r.Attach), Named: r.Attach, Text: line.Text,
				Voice: FirstHand, Perfect: true, Link: true, Path: file, Kinds: r.File})
		}
	}
}

// readVoice reads the words before the verb at i. It returns where the clause starts and its subject ends.
func (r *reader) readVoice(c *Claim, i, end int) (first, subject int) {
	j := r.before(i)
	if r.at(j).Is(lex.And) && r.at(j-1).Verb == nil && r.at(j-2).Is(lex.Was) {
		j -= 2 // "were found and forwarded"
	}
	switch previous, next := r.at(j), r.at(i+1); {
	case previous.is("been") || previous.is("being") && r.at(j-2).is("you"):
		if j = r.before(j); r.at(j).Is(lex.Have | lex.Be) {
			c.Voice, c.Perfect, c.Emphatic = Reported, true, previous.is("being")
		}
	case previous.Is(lex.Be | lex.Was):
		if c.Voice, c.Present = Described, previous.Is(lex.Be); r.holds(j-1, i+2, lex.Emphasis) {
			c.Voice = Reported
		}
	case c.Own == r.Attach && (r.at(1).is("find", "see") && r.at(0).is("please") ||
		previous.Is(lex.Determiner) && r.last != nil && r.last.Own&r.Send != 0):
		c.Voice = Reported // "Please find the report attached", "I sent it with the attached chart"
		return i, i
	case r.at(i).Is(lex.State) && (!previous.mark() || previous.is(",")):
		return i, i
	case previous.Is(lex.Speaker) || previous.Is(lex.Have) && r.at(r.before(j)).Is(lex.Speaker):
		if c.Voice, c.Perfect = FirstHand, previous.Is(lex.Have); !previous.Is(lex.Speaker) {
			j = r.before(j)
		}
		if r.at(j-1).Things != 0 || r.at(j-1).is("as") {
			c.mood = max(c.mood, subordinate) // "the email I sent" only says which email
		}
		return j, j
	case (previous.Is(lex.And) || previous.is(",")) && (r.speaker || r.last != nil):
		switch {
		case next.Form == prose.Word && !next.named() && !next.Is(lex.Function): // "open and cancelled orders"
		case r.last != nil:
			c.Voice, c.Perfect, c.Present, c.Past = r.last.Voice, r.last.Perfect, r.last.Present, r.last.Past
		case next.Is(lex.Determiner | lex.Pronoun), previous.Is(lex.And) && !next.is("by"):
			// In "I see your order, scheduled for Monday", the verb would only describe it.
			c.Voice = FirstHand
		}
		return i, i
	default:
		return r.readHeadline(c, i, j, end), i
	}
	return r.subjectStart(max(j, 0)), max(j, 0)
}

// readHeadline reads a clause with no auxiliary, "Sent it to Kim." or "Email sent.", and returns where it starts.
// The verb is at i, and the word before it at j.
func (r *reader) readHeadline(c *Claim, i, j, end int) (first int) {
	previous, next, first := r.at(j), r.at(i+1), r.subjectStart(i)
	// A subject must be brief, and a known thing: "Kim wrote" is no claim, and "Run git reset" is advice.
	thing := previous.Things|previous.Loose|previous.Does != 0 && j-first < 2 &&
		(next.mark() || next.Is(lex.And) || next.is("to", "for", "with", "as", "in", "on"))
	switch {
	case r.holds(i, end, lex.Auxiliary) && !next.Is(lex.And), previous.is(":"), // "Cancelled orders are refunded"
		r.at(end).is(":") && end-i <= 3 && (previous.mark() || end+1 == len(r.tokens)) &&
			!prose.IsFile(r.at(end+1).lower): // "Sent: 3 May"
		return i
	case previous.mark() && (j <= 1 || !previous.is(",") || r.at(j-1).Is(lex.Pass|lex.Complete)):
		first = i
	case previous.mark(), r.at(first).Is(lex.Ran | lex.Read), r.holds(first, j+1, lex.Function&^lex.Adverb),
		!thing && !next.Is(lex.Emphasis):
		return i
	}
	title := r.line.Kind != prose.Paragraph ||
		!strings.ContainsAny(r.line.Text[r.tokens[i].End:], ".!") && !next.Is(lex.Function)
	if c.Voice = Reported; title && !r.holds(i-1, i+2, lex.Emphasis) {
		c.Voice = Described
	}
	return first
}

func (r *reader) readObject(c *Claim, subject, rest []token) {
	if len(subject) == 0 {
		subject, rest = rest, nil
	}
	var headThings lex.Set
	inHead := true
	for i, t := range slices.Concat(subject, rest) {
		inHead = inHead && i < len(subject) && !t.Is(lex.Preposition|lex.Subordinator)
		c.Nearby, c.Pronoun = c.Nearby || t.Is(lex.Nearby), c.Pronoun || inHead && t.Is(lex.Pronoun)
		switch name := strings.TrimPrefix(t.lower, "#"); {
		case prose.IsFile(name):
			if c.Names, t.Word = append(c.Names, name), (&lex.Word{Things: r.File}); inHead {
				c.Path = cmp.Or(c.Path, name)
			}
		case prose.IsID(name), strings.Index(name, "@") > 0:
			c.Names = append(c.Names, name)
		case t.Form > prose.Span, t.Is(lex.Function):
			continue
		}
		n := Noun{prose.Stem(t.lower), t.Word}
		c.All, c.Kinds, c.Loose = append(c.All, n), c.Kinds|t.Things, c.Loose|t.Things|t.Loose
		if inHead {
			c.Head, headThings = append(c.Head, n), headThings|t.Things
		}
	}
	c.Kinds = cmp.Or(headThings, c.Kinds)
}

// nameByObject gives a verb such as "made" or "created" the meaning of its object.
// It returns false for "I made a mistake", where the object is no action.
func (r *reader) nameByObject(c *Claim) bool {
	hasThing := false
	for _, n := range c.Head {
		// Of a commit or a pull request, the command is the only receipt.
		if a := r.VerbOf(n.Does | n.Implied); a != nil && a.Usual == r.Revision &&
			(n == c.Head[len(c.Head)-1] || c.Head[len(c.Head)-1].Stem == "request") {
			c.Verb, c.Named, c.Head = a, a.Own, []Noun{n}
			return true
		}
		if hasThing = hasThing || n.Things != 0; c.Own&r.Finish != 0 {
			c.Named |= n.Does | n.Implied | r.Lookup(n.Stem).Does
		}
	}
	return c.Named != r.Finish || hasThing || len(c.Head) == 0 || c.Voice < FirstHand
}
