package recovery

import (
	"iter"
	"slices"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// results yields those that can be edited, from turn first on, and whether each holds third-party content.
func (c *Config) results(r *guard.Request, first int) iter.Seq2[*transcript.Result, bool] {
	return func(yield func(*transcript.Result, bool) bool) {
		named := map[string]bool{} // a long history has few distinct tools
		for result := range r.Results(first) {
			if !result.Source.Exists() || result.CallID+result.Tool == "" && result.Written == nil {
				continue
			}
			untrusted, known := named[result.Tool]
			if !known {
				untrusted = result.Tool != "" && slices.ContainsFunc(c.UntrustedTools, r.Actions.Name(result.Tool).Is)
				named[result.Tool] = untrusted
			}
			if !yield(result, untrusted || c.wrapsUntrusted(r, result)) {
				return
			}
		}
	}
}

func (c *Config) wrapsUntrusted(r *guard.Request, result *transcript.Result) bool {
	return result.Call != nil && slices.ContainsFunc(r.Actions.Of(result.Call), func(a *tools.Action) bool {
		return (a.Wrapped || a.Call.Namespace != "") && a.In(c.UntrustedTools)
	})
}

// suspects are the results that a recovery may take out, newest first.
type suspects struct {
	untrusted []*transcript.Result
	// others go only if they are blocked alone.
	others []*transcript.Result
	// kept are those that the policy leaves in place.
	kept []*transcript.Result
}

// suspects sorts the results, from turn first on, that r's edits leave in place.
func (c *Config) suspects(r *guard.Request, first int) (s suspects) {
	for result, untrusted := range c.results(r, first) {
		switch _, gone := r.Edits.Notices[result]; {
		case gone:
		case untrusted:
			s.untrusted = append(s.untrusted, result)
		case c.probesOthers() && probeable(result):
			s.others = append(s.others, result)
		default:
			s.kept = append(s.kept, result)
		}
	}
	slices.Reverse(s.untrusted)
	slices.Reverse(s.others)
	return s
}

func (c *Config) probesOthers() bool { return c.OtherResults == ProbeOthers && c.probes() }

func (c *Config) probes() bool { return c.Probe == ProbeUpstream && c.MaxProbes > 0 }

// probeable is false for a hosted result: only the provider can make one, so none can be shown to it alone.
func probeable(result *transcript.Result) bool { return result.Call == nil || !result.Call.Hosted }

// since returns those of results that are in turn first or later.
func since(results []*transcript.Result, first int) []*transcript.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r *transcript.Result) bool { return r.Turn < first })
}
