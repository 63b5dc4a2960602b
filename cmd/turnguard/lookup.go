package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/admin"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/state"
	"github.com/turnguard/turnguard/session"
)

// lookupTimeout leaves time to walk a large Redis.
const lookupTimeout = 10 * time.Minute

const lookupHelp = `It asks the admin listener of any replica. With --redis, or with a --config that
names a Redis, it goes to Redis itself and needs no running proxy.

Exit codes: 0 found, 1 nothing is stored under ID, 2 bad usage or no answer.`

// lookup holds the flags that explain and forget share.
type lookup struct {
	adminFlags
	redis, tenant string
	json          bool
}

func (l *lookup) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	l.add(cmd, "take Redis or the admin listener from this config `FILE`")
	flags.StringVar(&l.redis, "redis", "", "go straight to the Redis at this `URL`")
	flags.StringVar(&l.tenant, "tenant", "", "only this `TENANT`: its digest in an audit event, or its name in the config")
	flags.BoolVar(&l.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("admin", "redis")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func needID(_ *cobra.Command, args []string) error {
	if len(args) != 1 || idIn(args) == "" {
		return errors.New("give one ID: a request's or a conversation's")
	}
	return nil
}

// idIn trims the id: one that was cut from a header line still ends in a carriage return.
func idIn(args []string) string { return strings.TrimSpace(strings.Join(args, "")) }

// source is where to ask: Redis itself, or if that is nil an admin listener.
type source struct {
	config *config.Config
	redis  *journal.Reader
	admin  admin.Client
}

// run puts one question, and prints the answer.
func (l *lookup) run(cmd *cobra.Command, ask func(context.Context, source) (fmt.Stringer, bool, error)) error {
	from, done, err := l.open()
	if err != nil {
		return err
	}
	defer done()
	ctx, cancel := context.WithTimeout(cmd.Context(), lookupTimeout)
	defer cancel()
	answer, found, err := ask(ctx, from)
	if err == nil {
		err = printAnswer(cmd, answer, l.json)
	}
	switch {
	case err != nil || found:
		return err
	case l.tenant != "":
		return failed(errors.New("nothing found; --tenant takes a whole digest, as in the audit log, or a name under `tenants`"))
	}
	return failed(errors.New("nothing found"))
}

func (l *lookup) open() (from source, done func(), err error) {
	from.config, err = config.Load(l.config, config.Overrides{Redis: l.redis})
	if err != nil {
		return from, nil, err
	}
	if l.admin != "" || from.config.Session.Redis == "" {
		from.admin, err = l.client(from.config)
		return from, func() {}, err
	}
	// Nobody's request waits on this, so it may take longer than session.timeout.
	store, err := state.OpenRedis(from.config.Session, session.Options{Timeout: 5 * time.Second})
	if err != nil {
		return from, nil, err
	}
	from.redis = &journal.Reader{Facts: store, Journals: store}
	return from, func() { _ = store.Close() }, nil
}
