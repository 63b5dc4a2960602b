package server

import (
	"context"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/state"
	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/session"
)

func (s *Server) openStore(cfg *config.Config) error {
	options := session.Options{
		TTL: cfg.Session.TTL, MaxFacts: cfg.Limits.Facts, MaxMemory: int(cfg.Session.MaxMemory), Logger: s.options.Log,
	}
	switch {
	case s.options.Store != nil:
		s.store = s.options.Store
		return nil
	case cfg.Session.Redis == "":
		s.store = session.NewMemory(options)
	default:
		redis, err := state.OpenRedis(cfg.Session, options)
		if err != nil {
			return err
		}
		s.store = redis
		ctx, cancel := context.WithCancel(context.Background())
		s.closers = append(s.closers, func(context.Context) error {
			cancel()
			return redis.Close()
		})
		go s.greet(ctx, redis)
		go session.RequireEncryption(ctx, redis.Store)
	}
	return nil
}

// greet says at the start, and not at the first request that needs it, that Redis is out of reach.
func (s *Server) greet(ctx context.Context, store *state.Redis) {
	if err := store.Client.Ping(ctx).Err(); err != nil && ctx.Err() == nil {
		s.options.Log.Warn("Redis does not answer; until it does, no edit is remembered and no call can be approved. "+
			"One replica needs no session.redis", "error", err)
	}
}

// approvals lists the queue, and spares the store that where no policy can add to it.
func (s *Server) approvals(ctx context.Context) ([]approval.Approval, error) {
	if len(s.Config().AskingOperator()) == 0 {
		return nil, nil
	}
	return approval.Queue{Store: s.store}.List(ctx)
}

// auditErasure sends an operator's erasure where the config now sends events.
func (s *Server) auditErasure(e audit.Event) { s.sink(s.Config())(e) }
