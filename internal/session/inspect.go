package session

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	scanBatch = 200
	// slowTimeout is for calls on which no request waits.
	slowTimeout = 5 * time.Second
	// keyGone is PTTL's answer for a key that expired after SCAN named it.
	keyGone = time.Duration(-2)
)

// Server describes one primary, from its INFO.
type Server struct {
	Addr, Version string
	// Replica and Clustered tell of a URL that names the wrong kind of server.
	Replica, Clustered, Sentinel bool
	EvictionPolicy               string
	// MaxMemory is 0 if there is no limit.
	UsedMemory, MaxMemory, EvictedKeys int64
}

// Servers describes each primary, and changes nothing.
func (r *Redis) Servers(ctx context.Context) ([]Server, error) {
	_, wantCluster := r.client.(*redis.ClusterClient)
	var servers []Server
	err := r.eachPrimary(ctx, func(node *redis.Client) error {
		info := node.InfoMap(ctx)
		number := func(section, name string) int64 {
			n, _ := strconv.ParseInt(info.Item(section, name), 10, 64)
			return n
		}
		servers = append(servers, Server{
			Addr:           node.Options().Addr,
			Version:        info.Item("Server", "redis_version"),
			Replica:        info.Item("Replication", "role") == "slave",
			Clustered:      info.Item("Server", "redis_mode") == "cluster" && !wantCluster,
			Sentinel:       info.Item("Server", "redis_mode") == "sentinel",
			EvictionPolicy: info.Item("Memory", "maxmemory_policy"),
			UsedMemory:     number("Memory", "used_memory"),
			MaxMemory:      number("Memory", "maxmemory"),
			EvictedKeys:    number("Stats", "evicted_keys"),
		})
		return info.Err()
	})
	return servers, classify(err)
}

// Walk implements Store. As with SCAN, a key may come up twice.
func (r *Redis) Walk(ctx context.Context, visit func(Stored)) error {
	return classify(r.eachPrimary(ctx, func(node *redis.Client) error {
		for cursor := uint64(0); ; {
			found, next, err := scan(ctx, node, cursor)
			for _, stored := range found {
				visit(stored)
			}
			if cursor = next; err != nil || cursor == 0 {
				return err
			}
		}
	}))
}

// eachPrimary calls visit for one node at a time.
func (r *Redis) eachPrimary(ctx context.Context, visit func(*redis.Client) error) error {
	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return visit(r.client.(*redis.Client).WithTimeout(slowTimeout))
	}
	var mu sync.Mutex
	return cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		return visit(node.WithTimeout(slowTimeout))
	})
}

// scan reads one batch of keys.
func scan(ctx context.Context, node *redis.Client, cursor uint64) (found []Stored, next uint64, err error) {
	names, next, err := node.Scan(ctx, cursor, keyPrefix+"*", scanBatch).Result()
	if err != nil {
		return nil, 0, err
	}
	pipe := node.Pipeline()
	ttls := make([]*redis.DurationCmd, len(names))
	hashes := make([]*redis.MapStringStringCmd, len(names))
	for i, name := range names {
		ttls[i] = pipe.PTTL(ctx, name)
		if _, ok := parseKey(name); ok {
			hashes[i] = pipe.HGetAll(ctx, name)
		}
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(classify(err), ErrUnknownVersion) {
		return nil, 0, err
	}
	for i, name := range names {
		if ttl := ttls[i].Val(); ttl != keyGone {
			found = append(found, describe(name, ttl, hashes[i]))
		}
	}
	return found, next, nil
}

func describe(name string, ttl time.Duration, hash *redis.MapStringStringCmd) Stored {
	s := Stored{Name: name, TTL: ttl}
	if hash == nil {
		return s
	}
	s.Key, _ = parseKey(name)
	s.Version, _ = strconv.Atoi(hash.Val()[versionField])
	if s.Err = classify(hash.Err()); s.Err == nil {
		s.Facts, s.Err = decodeHash(hash.Val())
	}
	return s
}
