package answer

import (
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
	// Retracted is set if a failure is mentioned right after it, and Opens if it stands at the answer's start.
	Retracted, Opens bool
	// Presents is set for "Here is the image", and Bare for "Done."
	Presents, Bare bool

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

// clause is what the words so far say about a verb that comes next.
type clause struct {
	// speaker is set while "I" is the subject.
	speaker bool
	// last is the sentence's newest claim, with where its subject stands.
	last           *Claim
	first, subject int
}

func (c *clause) follow(s *sentence, i int) {
	switch t := s.at(i); {
	case t.Is(lex.Speaker):
		c.speaker, c.last = true, nil
	case t.Is(lex.Negative | lex.Modal), t.Is(lex.Auxiliary) && !s.at(s.before(i)).Is(lex.Speaker),
		t.mark() && t.lower != ",":
		c.speaker, c.last = false, nil
	}
}

// claimAt returns the claim whose verb is the token at i, or nil.
func (r *reader) claimAt(i int, clause *clause) *Claim {
	t := r.at(i)
	if t.lower == "here" || t.lower == "here's" {
		return r.presentation(i)
	}
	meaning := t.Verb
	if meaning == nil && r.verbs != nil && t.Form == prose.Word && t.Class == 0 && strings.HasSuffix(t.lower, "ed") {
		meaning = r.verbs(prose.Stem(t.lower))
	}
	if meaning == nil {
		return nil
	}
	c := &Claim{Verb: meaning, Word: t.lower, Stem: prose.Stem(t.lower), mood: r.moods[i], Named: meaning.Own}
	end := r.objectEnd(i)
	// The subject of a passive lies from first up to subject. An active clause has none.
	first, subject := r.readVoice(c, i, end, clause)
	if c.Voice == silent || r.at(first).Is(lex.Negative) || r.at(i+1).Is(lex.Negative) {
		return nil
	}
	clause.last, clause.first, clause.subject = c, first, subject
	c.Text = r.text(first, end-1)
	r.readCircumstances(c, first, i, end)
	c.Bare = t.Is(lex.State) && len(r.tokens[first:end]) <= 2 && subject == first
	r.readObject(c, r.tokens[first:subject], r.tokens[i+1:end])
	if c.Own&(r.Finish|r.Create) != 0 && !r.nameByObject(c) {
		return nil
	}
	return c
}

// readCircumstances reads when, by whom and how surely the verb at i was done.
func (r *reader) readCircumstances(c *Claim, first, i, end int) {
	stresses := func(t token) bool { return strings.HasPrefix(t.lower, "successful") }
	c.Emphatic = c.Emphatic || slices.ContainsFunc(r.tokens[max(first, i-2):end], stresses)
	c.Retracted = r.admits(end)
	toldYou := r.at(i+1).lower == "you" && end == i+2 && !c.Perfect // "I informed you"
	c.Past = c.Past || toldYou || r.holds(max(first, i-3), end, lex.Earlier)
	if c.Voice < FirstHand {
		by := r.at(i + 2)
		c.Others = r.at(i+1).lower == "by" && !by.number() && !strings.HasSuffix(by.lower, "ing")
		c.Past = c.Past || strings.Contains(r.text(i, end-1), "in the last ")
	}
}

// presentation reads "Here is the image", and "Here you go", which leaves the thing unsaid.
func (r *reader) presentation(i int) *Claim {
	c := &Claim{Verb: r.VerbOf(r.Attach), Word: "here", Voice: Reported, mood: r.moods[i], Presents: true}
	next := r.at(i + 1)
	c.Bare = next.lower == "you" || next.lower == "it"
	idiom := strings.Contains(r.line.Text, "full picture") || strings.Contains(r.line.Text, "big picture")
	if c.Verb == nil || idiom || !r.at(i-1).mark() || !c.Bare && !next.Is(lex.Be|lex.Determiner) {
		return nil
	}
	end := r.objectEnd(i)
	if r.at(end).lower == ":" && prose.IsFile(r.at(end+1).lower) && r.at(end-1).Things&r.File != 0 {
		end += 2
	}
	c.Text, c.Named = r.text(i, end-1), r.Attach
	r.readObject(c, nil, r.tokens[i+1:end])
	if !c.Bare && !slices.ContainsFunc(c.Head, func(n Noun) bool { return (n.Things|n.Loose)&r.Presented != 0 }) &&
		(c.Path == "" || r.at(end-2).lower != ":") {
		return nil
	}
	return c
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
		if name := strings.TrimPrefix(t.lower, "#"); isName(name) {
			c.Names = append(c.Names, name)
			if prose.IsFile(name) {
				t.Word = &lex.Word{Things: r.File}
				if inHead && c.Path == "" {
					c.Path = name
				}
			}
		} else if t.Form > prose.Span || t.lower == "" || t.Is(lex.Function) {
			continue
		}
		n := Noun{prose.Stem(t.lower), t.Word}
		c.All, c.Kinds, c.Loose = append(c.All, n), c.Kinds|t.Things, c.Loose|t.Things|t.Loose
		if inHead {
			c.Head, headThings = append(c.Head, n), headThings|t.Things
		}
	}
	if headThings != 0 {
		c.Kinds = headThings
	}
}

// nameByObject gives a verb such as "made" or "created" the meaning of its object.
// It returns false for "I made a mistake", where the object is no action.
func (r *reader) nameByObject(c *Claim) bool {
	head := slices.DeleteFunc(slices.Clone(c.Head), func(n Noun) bool { return n.Stem == "request" })
	if n := len(head); n > 0 {
		// Of a commit or a pull request, the command is the only receipt.
		if a := r.VerbOf(head[n-1].Does | head[n-1].Implied); a != nil && a.Commanded && a.Usual == r.Revision {
			c.Verb, c.Named, c.Head = a, a.Own, head
			return true
		}
	}
	if c.Own&r.Finish == 0 {
		return true
	}
	var things lex.Set
	for _, n := range c.Head {
		c.Named, things = c.Named|n.Does|n.Implied|r.Lookup(n.Stem).Does, things|n.Things
		if n.Is(lex.Deed) {
			c.Named |= r.Update
		}
	}
	return c.Named != r.Finish || things != 0 || len(c.Head) == 0 || c.Voice < FirstHand
}

// isName knows a file, an address or an id.
func isName(text string) bool {
	return prose.IsFile(text) || strings.Index(text, "@") > 0 && !strings.Contains(text, " ") || prose.IsID(text)
}
