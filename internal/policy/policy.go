package policy

import (
	"fmt"

	"github.com/turnguard/turnguard/internal/guard/claims"
)

// Policy is immutable, and safe for concurrent use.
type Policy struct {
	Name string
	Config
	claims *claims.Guard
}

// New compiles a policy.
func New(name string, config Config) (*Policy, error) {
	guard, err := claims.New(config.Claims.Config)
	if err != nil {
		return nil, fmt.Errorf("claims: %w", err)
	}
	return &Policy{Name: name, Config: config, claims: guard}, nil
}
