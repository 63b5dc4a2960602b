package policy

import "github.com/turnguard/turnguard/internal/guard/claims"

// DocumentFindings runs the claims guard on a Markdown result document, whatever its mode.
func (p *Policy) DocumentFindings(text string) []claims.Finding {
	return p.claims.CheckDocument(text)
}
