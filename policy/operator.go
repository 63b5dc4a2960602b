package policy

import (
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/policy/internal/gate"
)

// AsksOperator reports whether the policy's gate may hold a call for an operator, who needs the admin API to decide.
func (p *Policy) AsksOperator() bool {
	for _, g := range guard.Each[*gate.Gate](p.usual.set) {
		if g.AsksOperator() {
			return true
		}
	}
	return false
}
