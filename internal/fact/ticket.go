package fact

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// A ticket is a secret that turnguard puts in the id of a call. Only a history that descends
// from that reply can hold it. It is letters and digits alone, so it is found again in an id
// whose punctuation a runtime has stripped, or to which it has added.
const (
	ticketPrefix = "tg"
	alphabet     = "abcdefghijklmnopqrstuvwxyz234567"
	// longestID is what OpenAI takes, and where gateways cut.
	longestID = 64
	// ownLength gives 105 random bits, and keeps an id within the 40 characters that runtimes allow.
	// addedLength gives 85, and fits behind the longest ids that providers give.
	ownLength, addedLength = 24, 20
)

// A ticketForm is named by the character that follows the prefix.
type ticketForm struct {
	length int
	// added is set if the ticket follows the provider's id, and does not stand in its place.
	added bool
	// answer is set if the text beside the call is an answer. That needs no store to be known.
	answer bool
}

var ticketForms = map[byte]ticketForm{
	'1': {length: ownLength},
	'2': {length: ownLength, added: true}, // only read
	'3': {length: ownLength, answer: true},
	'4': {length: addedLength, added: true},
	'5': {length: addedLength, added: true, answer: true},
}

func formOf(ticket string) ticketForm {
	if len(ticket) <= len(ticketPrefix) {
		return ticketForm{}
	}
	return ticketForms[ticket[len(ticketPrefix)]]
}

var (
	usualPrefix = regexp.MustCompile(`^[a-zA-Z]{2,8}(?:[_-][a-z]{2,6})?[_-]`)
	// Mistral takes only nine letters or digits, and Kimi only functions.NAME:N.
	prescribed = regexp.MustCompile(`^[a-zA-Z0-9]{9}$|:`)
)

// Travels reports whether a ticket in place of call's id would come back from t's runtime,
// and would do no harm upstream if the store lost it. Kept says that the provider keeps the call.
func Travels(t *transcript.Transcript, call *transcript.Call, kept bool) bool {
	return TicketsTravel(t) && takesTicket(call.ID) && (!kept || len(call.ID)+addedLength <= longestID)
}

// TicketsTravel reports whether the runtime's last call, if it has made one, had an id of a kind that can hold a ticket.
func TicketsTravel(t *transcript.Transcript) bool {
	for i := t.AfterModel() - 1; i >= 0; i-- {
		if earlier := t.Turns[i].FirstCall(); earlier != nil {
			return takesTicket(earlier.ID)
		}
	}
	return true
}

func takesTicket(id string) bool { return id != "" && !prescribed.MatchString(id) }

// Mint returns a call id that holds a new ticket. If the provider keeps the call, the id also
// holds the provider's own, which then outlives the store. Answer marks the text beside the call.
func Mint(id string, kept, answer bool) string {
	want := ticketForm{length: addedLength, added: true, answer: answer}
	if !kept {
		id, want = cmp.Or(usualPrefix.FindString(id), "call_"), ticketForm{length: ownLength, answer: answer}
	}
	for mark, form := range ticketForms {
		if form == want {
			id += (ticketPrefix + string(mark) + strings.ToLower(rand.Text()))[:form.length]
		}
	}
	return id
}

// TicketIn returns the ticket in a call id, or "".
func TicketIn(id string) string {
	for at := strings.Index(id, ticketPrefix); at >= 0; at = strings.Index(id, ticketPrefix) {
		id = id[at:]
		n := formOf(id).length
		if n > 0 && n <= len(id) && strings.Trim(id[len(ticketPrefix)+1:n], alphabet) == "" {
			return id[:n]
		}
		id = id[1:]
	}
	return ""
}

// MarksAnswer reports whether the ticket says that the text beside its call is an answer.
func MarksAnswer(ticket string) bool { return formOf(ticket).answer }

// Unticketed returns the provider's id if id holds it in front of a ticket, and otherwise id.
func Unticketed(id string) string {
	if ticket := TicketIn(id); formOf(ticket).added {
		id, _, _ = strings.Cut(id, ticket)
	}
	return id
}

// TicketAnchor is the anchor of the fact that a ticket stands for. A store never sees the secret itself.
func TicketAnchor(ticket string) string { return byTicket + Digest(ticket) }

// TicketKey is where a ticket's pointer to its conversation is stored.
func TicketKey(ticket string) Key { return Key{Conversation: "ticket:" + Digest(ticket)} }
