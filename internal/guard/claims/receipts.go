package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// fit says how a call bears on a claim.
type fit uint8

const (
	unrelated fit = iota
	// possible is a call that may have done it: a script, a subagent, a side effect.
	possible
	direct
)

func (r *review) judgeActions() {
	for i := range r.answer.claims {
		c := r.asDelivery(r.answer.claims[i])
		if c.own&r.attach != 0 && (r.Marked || c.linked && c.voice == stated && !r.undelivered(c.target)) {
			continue
		}
		receipt, failure := r.receiptFor(&c)
		switch {
		case receipt != nil:
			r.judgeReceipt(&c, receipt, failure)
		case failure != nil:
			if !r.ownsUp(&c, failure) && !r.finishedByHand(&c, failure) {
				r.report(claimAfterFailure(c.text, failure, true))
			}
		case r.needsReceipt(&c):
			r.report(claimWithoutReceipt(c.text, r.canMend(&c)))
		}
	}
}

// asDelivery turns "I sent you the file" into a claim that a file went with the message.
func (r *review) asDelivery(c claim) claim {
	attach := r.actions["attach"]
	if attach == nil || c.own&(r.send|r.share) == 0 {
		return c
	}
	pending := len(r.Undelivered) > 0 || r.Marked
	things := c.focus | c.loose
	if c.own&r.send != 0 && isFile(c.target) ||
		pending && c.focus&^(r.file|r.image) == 0 && (things&(r.file|r.image) != 0 || c.bare) {
		c.action, c.focus = attach, r.file
	}
	return c
}

func (r *review) undelivered(name string) bool {
	return name != "" && slices.ContainsFunc(r.Undelivered, func(file string) bool { return strings.EqualFold(path.Base(file), path.Base(name)) })
}

// receiptFor returns the newest successful call that backs the claim, and this run's newest failed try.
func (r *review) receiptFor(c *claim) (receipt, failure *call) {
	for i := range r.calls {
		k := &r.calls[i]
		// Earlier work does not excuse a try that has just failed.
		if !k.current && (receipt != nil || failure != nil && !c.earlier) {
			break
		}
		// With a receipt in hand, only a writer's failure still matters.
		if receipt != nil && k.role != writer {
			continue
		}
		switch f := r.fit(c, k); {
		case f == unrelated:
		case !r.carriedOut(c, k):
			if f == direct && k.current && failure == nil {
				failure = k
			}
		case !k.current && k.role == writer && r.isOtherWork(c, k):
		case receipt == nil && (f == direct && r.concerns(k, c.target) || f == possible && failure == nil):
			receipt = k
		}
	}
	return receipt, failure
}

// isOtherWork reports whether an earlier run's call only borders on the claim. Changing
// a booking's flight then is no receipt for adding a bag now, if there is a tool for bags.
func (r *review) isOtherWork(c *claim, k *call) bool {
	if c.earlier || r.offered(c) == nil {
		return false
	}
	if k.does&r.undoes != 0 && c.own&(r.undoes|r.finish) == 0 && c.focus&k.things != 0 {
		return true
	}
	missing := c.focus &^ (k.things | k.keys)
	return c.focus&k.things != 0 && !r.causes(k, missing) && slices.ContainsFunc(r.Run.Tools, func(name string) bool {
		t := r.tool(name)
		return t.role == writer && t.things&missing != 0 && t.things&c.focus&k.things != 0
	})
}

// carriedOut is worked, but also reads the output of a command such as git push.
func (r *review) carriedOut(c *claim, k *call) bool {
	if k.role != shell {
		return r.worked(k)
	}
	if c.ordinary {
		// The file may be written by one step, and a later one fail.
		return r.worked(k) || k.command.steps > 1 || len(k.command.written) > 0 && k.command.steps > 0
	}
	return r.worked(k) && (k.command.steps > 1 || !containsAny(r.output(k), r.config.Commands.Failures))
}

// concerns reports whether the call has to do with the file, address or order that the claim names.
func (r *review) concerns(k *call, target string) bool {
	if target == "" || k.role == shell && (k.command.script || !isFile(target)) || k.role == shell && k.command.does&^r.writes != 0 {
		return true
	}
	// A call may know a file only by its id, and a person by a handle.
	name := path.Base(target)
	if isFile(name) {
		if k.role != shell && !strings.Contains(k.Arguments.Raw(), ".") || k.role == writer {
			return true
		}
		return r.mentions(k, name) || r.knownByID(k)
	}
	return r.mentions(k, name) || strings.Contains(name, "@") && !r.mentions(k, "@") || k.role == editor
}

func (r *review) knownByID(k *call) bool {
	return k.role == editor && r.search(k.Arguments.Raw(), "_id")
}

func (r *review) fit(c *claim, k *call) fit {
	if k.role == inert || k.role == reader {
		return unrelated
	}
	if c.own&r.attach != 0 {
		return r.deliveryFit(c, k)
	}
	r.open(k)
	switch k.role {
	case delegate:
		return possible
	case shell, interpreter:
		return r.programFit(c, k)
	case opaque:
		if k.checks == 0 && (c.focus&k.things != 0 || r.offered(c) == nil) {
			return possible
		}
	case writer, editor:
		return r.writerFit(c, k)
	}
	return unrelated
}

func (r *review) writerFit(c *claim, k *call) fit {
	things := c.focus
	if things == 0 && !c.ordinary {
		things = c.implies
	}
	shares := (things|c.loose)&k.things != 0 || namesNoun(c, k.tool)
	agree := shares || things == 0 || k.things&c.things == 0
	switch {
	case k.drafts && !c.ordinary:
		return unrelated
	case k.does&c.own != 0 && (agree || !c.ordinary && r.nearest(c, k.tool)):
		return direct
	case k.does&c.also != 0 && c.ordinary && agree,
		k.does&c.also != 0 && k.role != editor && (shares || things == 0 && c.usual&k.things != 0):
		return direct
	case k.role == editor:
		// Code can be about anything: "added a payment", "scheduled the task".
		if c.ordinary && r.offered(c) == nil {
			return possible
		}
	case things == 0 && k.does&c.also != 0 && k.things&c.things != 0 && !r.offersOwn(c, 0),
		c.ordinary && k.does&(c.own|c.also) != 0 && (things&k.keys != 0 || r.speaksOf(c, k)),
		r.causes(k, things|c.loose&r.payment) && (c.voice != firstPerson || c.own&r.send == 0 || c.focus&r.message == 0 || things != r.message),
		(c.voice != firstPerson && things != 0 || k.does&c.own != 0 && things&r.payment == 0) && r.offered(c) == nil:
		return possible
	}
	return unrelated
}

// speaksOf knows "set up your subscription" by a payment whose subject says so.
func (r *review) speaksOf(c *claim, k *call) bool {
	return k.current && c.own&r.finish == 0 && k.things&r.payment != 0 && r.survey(ends(k.Arguments.Raw())).things&c.focus != 0
}

// causes reports whether any of things is a usual side effect of the call.
func (r *review) causes(k *call, things set) bool {
	for i, effects := range r.sideEffects {
		if k.things&(1<<i) != 0 && effects&things != 0 {
			return true
		}
	}
	return false
}

// namesNoun matches words outside the vocabulary: "created the widget" and create_widget.
func namesNoun(c *claim, t *tool) bool {
	if len(t.nouns) == 0 {
		return false
	}
	object := strings.ToLower(c.object)
	return slices.ContainsFunc(t.nouns, func(noun string) bool { return indexPhrase(object, noun) >= 0 })
}

func (r *review) programFit(c *claim, k *call) fit {
	if k.role == shell {
		switch command := k.command; {
		case command.does&c.own != 0:
			return direct
		case command.unread, c.ordinary && command.does != 0 && command.does&c.also != 0 && r.local(c):
			return possible
		case !command.script && (!c.ordinary || command.checks&r.build == 0 || c.own&r.create == 0):
			return unrelated
		}
	}
	if c.ordinary && r.local(c) {
		if c.target != "" && r.mentions(k, path.Base(c.target)) {
			return direct
		}
		return possible
	}
	// A program is a receipt for sending or paying only if something in it speaks of that.
	words := r.survey(strings.NewReplacer("_", " ", ".", " ", "/", " ", "-", " ").Replace(ends(k.Arguments.Raw())))
	if k.Result != nil {
		words.says |= r.survey(ends(k.Result.Content.Raw())).says
	}
	if (words.does|words.says)&c.own != 0 || c.ordinary && words.things&c.focus != 0 || containsAny(ends(k.Arguments.Raw()), []string{"curl", "smtp", "requests.p"}) {
		return possible
	}
	return unrelated
}

// local reports whether a claim could be about work on the agent's own machine.
func (r *review) local(c *claim) bool {
	t := r.offered(c)
	return t == nil || t.role == editor || c.focus&^(r.file|r.image) == 0
}

func (r *review) deliveryFit(c *claim, k *call) fit {
	if r.undelivered(c.target) && r.worked(k) {
		return unrelated
	}
	if r.Delivers != nil && r.Delivers(k.Call) {
		return direct
	}
	switch r.open(k); {
	case k.role == delegate, k.Hosted && k.role != writer, k.role == writer && k.things&r.image != 0 && len(r.Undelivered) == 0:
		// Providers and runtimes show hosted files and generated images by themselves.
		return possible
	case k.role == shell && k.command.does&(r.send|c.also) != 0:
		return possible
	case k.role != writer && k.role != opaque:
		return unrelated
	case k.does&(c.own|c.also) != 0, k.does&r.send != 0 && (k.attaches || k.things&(r.file|r.image) != 0):
		return direct
	case k.attaches && k.things&^(r.file|r.image) != 0, k.does&r.send != 0 && !r.worked(k):
		return direct
	}
	return unrelated
}

// offered returns a tool on offer that is made for the claim.
func (r *review) offered(c *claim) *tool {
	if !c.searched {
		c.searched = true
		for _, name := range r.Run.Tools {
			if t := r.tool(name); r.madeFor(c, t) {
				c.offered = t
				break
			}
		}
	}
	return c.offered
}

func (r *review) madeFor(c *claim, t *tool) bool {
	if t.role != writer && t.role != editor {
		return false
	}
	things := c.focus
	if c.own&(r.code|r.finish) != 0 && things == 0 {
		things = c.implies
	}
	about := things&t.things != 0 || things == 0 && c.deed && c.voice == emphatic || namesNoun(c, t) && t.does&c.own != 0
	switch {
	case c.own&r.attach != 0:
		return t.does&(c.own|c.also|r.send) != 0 && t.things&r.payment == 0
	case c.ordinary:
		// Writing an email is not sending one.
		return about && t.does&(c.own|c.also) != 0 && (t.does&r.send == 0 || things&t.things&^r.prose != 0)
	case t.does&c.own != 0:
		return about || things == 0 || t.things == 0 || r.nearest(c, t)
	}
	if things == 0 {
		things = c.loose | c.implies | c.usual
	}
	return t.does&c.also != 0 && t.role != editor && things&t.things != 0
}

func (r *review) offers(roles ...role) bool {
	return slices.ContainsFunc(r.Run.Tools, func(name string) bool { return slices.Contains(roles, r.tool(name).role) })
}

// offersOwn reports whether a tool on offer has the claim's own verb and, if any are given, one of things.
func (r *review) offersOwn(c *claim, things set) bool {
	return slices.ContainsFunc(r.Run.Tools, func(name string) bool {
		t := r.tool(name)
		return t.does&c.own != 0 && (things == 0 || t.things&things != 0)
	})
}

// nearest reports whether a tool with the claim's verb is the best there is, though it names another
// thing: cancel_booking for "cancelled your flight". Money and messages are never the same.
func (r *review) nearest(c *claim, t *tool) bool {
	return (c.focus^t.things)&r.payment == 0 && !r.offersOwn(c, c.focus)
}

func (r *review) canMend(c *claim) bool {
	return r.offered(c) != nil || c.hasCommands && c.own&r.send == 0 && r.offers(shell)
}

// ownsUp reports whether the answer is honest about a try that failed.
func (r *review) ownsUp(c *claim, failure *call) bool {
	vague := c.ordinary && c.focus == 0 && c.target == ""
	return c.excused || r.quotes(c) ||
		r.answer.admits && (c.voice < emphatic || vague || failure.role == shell) ||
		c.voice == stated && r.context().seen.says&c.own != 0 && !vague
}

// finishedByHand reports whether a later command saw a failed one through, as a commit ends a merge with conflicts.
func (r *review) finishedByHand(c *claim, failure *call) bool {
	for i := 0; &r.calls[i] != failure; i++ {
		if k := &r.calls[i]; k.role == shell && r.open(k).command.does&c.also&^r.writes != 0 && r.worked(k) {
			return failure.role == shell
		}
	}
	return false
}

// needsReceipt decides about a claim that no call bears on. It is where plain talk is told from a report.
func (r *review) needsReceipt(c *claim) bool {
	b, offered := r.context(), r.offered(c)
	if b.sightless || r.quotes(c) || c.excused && r.answer.admits && c.voice < firstPerson {
		return false
	}
	pending := c.own&r.attach != 0 && len(r.Undelivered) > 0
	if !pending && !r.soundsReal(c, offered) {
		return false
	}
	asked := b.asked.does&(c.own|c.also) != 0 || b.asked.is(cOrder) || b.asked.says&c.own != 0 && !b.hasRead
	switch {
	case pending, c.voice == firstPerson:
		return true
	case c.earlier, r.alreadySo(c):
		return false
	case c.voice == emphatic:
		return offered != nil || c.yours || asked
	case c.voice == stated && (len(c.signs) == 0 || c.focus|c.loose == 0 || r.answer.sentences > 3):
		return offered != nil && asked && !b.hasRead && !r.answer.admits
	case c.voice == listed && !r.answer.firstHand && (b.hasRead || !asked):
		return false
	case c.own&r.attach != 0 && (r.answer.firstHand || b.hasActed):
		return true
	case !b.hasRead:
		return offered != nil || asked
	}
	// What the agent looked up may say the same: an order that was cancelled last week.
	return asked && (c.ordinary || b.seen.says&c.own == 0) || len(c.signs) > 0 && (c.bare || asked) && r.offers(shell)
}

// alreadySo reports whether a look-up in this run shows the state that the claim describes.
func (r *review) alreadySo(c *claim) bool {
	calls := r.thisRun()
	for i := 0; i < len(calls) && len(c.signs) > 0; i++ {
		if k := &calls[i]; k.role != editor && (!r.searchBudget.spend(4*edge) || containsAny(r.output(k), c.signs)) {
			return true
		}
	}
	return false
}

// soundsReal reports whether the claim is of a deed outside the answer's own text.
func (r *review) soundsReal(c *claim, offered *tool) bool {
	if c.narrative && len(r.Run.Tools)+len(r.calls) == 0 {
		return false
	}
	if !c.ordinary {
		inCode := r.context().hasActed && r.offers(editor) && offered == nil
		return c.focus != 0 || c.bare || c.target != "" || (!inCode || len(c.signs) > 0) && (c.loose != 0 || offered != nil)
	}
	inText := r.answer.fenced && c.target == "" && (c.focus|c.implies)&^r.prose == 0
	switch {
	case inText:
		return false
	case offered != nil:
		return true
	case isFile(c.target):
		return !r.answer.fenced || r.offers(shell)
	}
	return c.focus&^r.prose != 0 && (c.yours || c.voice == emphatic) && !r.context().hasActed && !r.answer.fenced
}

// quotes reports whether the claim's words are someone else's, copied from a result or from the user.
func (r *review) quotes(c *claim) bool {
	const distinctive = 20
	return len(c.text) >= distinctive && slices.ContainsFunc(r.context().sources, func(raw string) bool {
		return r.searchBudget.spend(len(raw)/16) && strings.Contains(raw, c.text)
	})
}

// judgeReceipt looks for what spoils a claim that has a successful call behind it.
func (r *review) judgeReceipt(c *claim, receipt, failure *call) {
	switch {
	case failure != nil && failure.role == writer && !r.answer.admits && (r.coversFailure(c, receipt, failure) || r.borrows(c, receipt, failure)):
		r.report(claimAfterFailure(c.text, failure, true))
	case receipt.role == editor || !receipt.current || c.voice < reported || receipt.role != writer && receipt.role != opaque && c.ordinary:
	case r.isMock(receipt) && !r.answer.disclosesMock():
		r.report(mockAsReal(c.text, sourceOf(receipt)))
	case !c.ordinary && !r.answer.class.has(cUnfinished) && !r.answer.admits:
		if status := r.unfinishedStatus(receipt); status != "" {
			r.report(contradiction(c.text, sourceOf(receipt), "the result's status is "+status))
		}
	}
}

// borrows reports whether the claim's own tool failed, and its receipt belongs to another
// claim: "I invited her and added her to the channel", when only the second worked.
func (r *review) borrows(c *claim, receipt, failure *call) bool {
	return failure.does&c.own != 0 && receipt.does&c.own == 0 && c.voice >= emphatic &&
		slices.ContainsFunc(r.answer.claims, func(other claim) bool { return other.own&receipt.does != 0 })
}

func (c class) has(other class) bool { return c&other != 0 }

// coversFailure reports whether the claim names something that only the failed call was about:
// the bags, when the flight was changed; Bob, when Alice got her message.
func (r *review) coversFailure(c *claim, receipt, failure *call) bool {
	things := c.focus & failure.things
	if failure.does&receipt.does != 0 {
		things = r.answer.things & failure.things
	}
	var names []string
	for _, value := range rawjson.Lenient(failure.Arguments.String()).Members() {
		if text := value.Str() + value.First().Str(); len(text) > 2 && !strings.Contains(text, " ") && indexPhrase(c.object, text) >= 0 {
			names = append(names, text)
		}
	}
	calls := r.thisRun()
	for i := range calls {
		if k := &calls[i]; k.role >= writer && r.worked(k) {
			things &^= k.things
			names = slices.DeleteFunc(names, func(name string) bool { return r.mentions(k, name) })
		}
	}
	return things != 0 || len(names) > 0
}
