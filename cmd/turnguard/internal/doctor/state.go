package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// roundLimit is far longer than the few calls of a nudge round take.
const roundLimit = 10 * time.Minute

// commands is a set, since a walk may meet a key twice.
type commands map[string]bool

// survey counts what is stored, and gathers for each kind of fault the commands that deal with it.
type survey struct {
	cli     cli
	ttl     time.Duration
	explain string

	conversations, facts, version int
	// plain counts conversations and journals with no encryption, and oldKey those that need a key but the first.
	plain, oldKey                                  int
	unknown, damaged, locked, immortal, unfinished commands
}

func checkState(ctx context.Context, store archive.Store, cli cli, c config.Session, o Options) []Finding {
	s := survey{
		cli: cli, ttl: c.TTL, explain: explainCommand(o), version: 1,
		unknown: commands{}, damaged: commands{}, locked: commands{}, immortal: commands{}, unfinished: commands{},
	}
	if err := store.Walk(ctx, s.visit); err != nil {
		return []Finding{found(Fail, "state", "could not be read: %v", err).
			fix("the user needs +scan, +pttl, +hgetall and +lrange on ~turnguard:*")}
	}
	findings := []Finding{found(OK, "state", "%s with %s in format %s",
		plural(s.conversations, "conversation"), plural(s.facts, "fact"), upTo(s.version))}
	report := func(set commands, level Level, noun, problem, advice string) {
		if len(set) > 0 {
			f := found(level, "state", "%s %s", plural(len(set), noun), problem)
			findings = append(findings, f.fix(advice, set.first(o.Examples)...))
		}
	}
	report(s.unknown, Fail, "conversation", "in a format that this build does not know, and leaves unguarded",
		"upgrade this build; or, if the build that wrote them is gone for good, delete them")
	report(s.damaged, Fail, "conversation", "with a fact that cannot be read, left unguarded", "delete them")
	report(s.locked, Fail, "Redis key", "encrypted with a key that is not in session.keys",
		"add that key to session.keys; or, if it is gone for good, delete them")
	report(s.immortal, Warn, "key", "with no TTL", "let them expire")
	report(s.unfinished, Warn, "nudge round", "that never ended, so a held answer did not go out", "read the answers")
	return append(findings, s.encryption(c))
}

func upTo(version int) string {
	if version == 1 {
		return "1"
	}
	return fmt.Sprint(version, " or older")
}

func (set commands) first(n uint) []string {
	all := slices.Sorted(maps.Keys(set))
	if uint(len(all)) <= n {
		return all
	}
	return append(all[:n], fmt.Sprintf("# and %d more; --examples %d lists them all", uint(len(all))-n, len(all)))
}

func (s *survey) encryption(c config.Session) Finding {
	switch {
	case len(c.Keys) == 0:
		return found(OK, "state", "written without encryption, since there are no session.keys")
	case c.DecryptOnly:
		return found(Warn, "state", "written without encryption, since session.decrypt_only is set").
			fix("remove it once every replica has the keys")
	case s.plain > 0:
		return found(Warn, "state", "%s from before session.keys, not encrypted", plural(s.plain, "Redis key")).
			fix("wait until their conversations have been idle for session.ttl, or use turnguard forget")
	case s.oldKey > 0:
		return found(Warn, "state", "%s not yet under the first of session.keys", plural(s.oldKey, "Redis key")).
			fix("keep the other keys until this warning is gone, which takes session.ttl")
	}
	return found(OK, "state", "all encrypted with the first of session.keys")
}

func (s *survey) visit(item archive.Item) {
	switch {
	case errors.Is(item.Err, archive.ErrNoKey):
		s.locked[s.cli.command("DEL", item.Name)] = true
	case errors.Is(item.Err, archive.ErrUnknownVersion):
		s.unknown[s.cli.command("DEL", item.Name)] = true
	case item.Err != nil:
		s.damaged[s.cli.command("DEL", item.Name)] = true
	case item.Version != 0 || item.Journal != "":
		s.count(item)
	}
	if item.TTL < 0 {
		ttl := s.ttl
		if item.Counter != "" {
			ttl = time.Minute // or a spent budget would stay spent for days
		}
		s.immortal[s.cli.command("EXPIRE", item.Name, strconv.Itoa(int(ttl.Seconds())))] = true
	}
	for _, nudge := range unfinishedRounds(item.Facts) {
		s.unfinished[s.explain+" -- "+shell(nudge.RequestID)] = true
	}
}

func (s *survey) count(item archive.Item) {
	if item.Version != 0 && item.Owner() == item.Key {
		s.conversations++
	}
	s.facts, s.version = s.facts+len(item.Facts), max(s.version, item.Version)
	if !item.Encrypted {
		s.plain++
	}
	if item.OldKey {
		s.oldKey++
	}
}

func unfinishedRounds(facts []fact.Fact) (nudges []fact.Fact) {
	ended := map[string]bool{}
	for _, f := range facts {
		if f.Kind == fact.RoundEnded {
			ended[f.Anchor] = true
		}
	}
	for _, f := range facts {
		shown := f.Held != nil && f.Held.Shown
		if f.Kind == fact.Nudged && !shown && !ended[f.Anchor] && time.Since(time.Unix(f.Time, 0)) > roundLimit {
			nudges = append(nudges, f)
		}
	}
	return nudges
}

// explainCommand reaches the same store as this run, without printing its URL.
func explainCommand(o Options) string {
	command := "turnguard explain"
	if o.ConfigPath != "" {
		command += " " + shell("--config", o.ConfigPath)
	}
	if o.RedisFlag {
		command += ` --redis "$REDIS_URL"`
	}
	return command
}
