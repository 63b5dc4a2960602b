package admin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
)

func (o Options) forget(r *http.Request) (*journal.Forgotten, error) {
	eraser := journal.Eraser{
		Reader: o.Journal.Reader, Digests: o.State().Config.TenantDigests, Audit: o.Audit, AskedBy: r.RemoteAddr,
	}
	id, tenant := parameter(r, "id"), parameter(r, "tenant")
	switch all := parameter(r, "all"); {
	case all == "" && id != "":
		return eraser.Forget(r.Context(), id, tenant)
	case all == "1" && id == "" && tenant != "":
		return eraser.Forget(r.Context(), "", tenant)
	}
	return nil, fmt.Errorf("%w: give the id of a request or a conversation, or a tenant and all=1", errBadQuery)
}

// Forget removes a conversation or, if id is "", all of a tenant.
func (c Client) Forget(ctx context.Context, id, tenant string) (*journal.Forgotten, error) {
	query := url.Values{"id": {id}, "tenant": {tenant}}
	if id == "" {
		query.Set("all", "1")
	}
	var gone journal.Forgotten
	return &gone, c.do(ctx, http.MethodPost, "/api/v1/forget?"+query.Encode(), &gone)
}
