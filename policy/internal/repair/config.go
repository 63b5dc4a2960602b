// Package repair finds the defect in a request that a provider has refused for
// its form, and decides on the smallest edit that mends it. It does no I/O.
package repair

import (
	"reflect"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Config is the guard's settings.
type Config struct {
	guard.Switch `yaml:",inline"`
	Notices      Notices `yaml:"notices"`
}

// Notices are what the model reads where something was added or taken out.
type Notices struct {
	MissingResult   string `yaml:"missing_result"`
	RemovedResult   string `yaml:"removed_result"`
	Empty           string `yaml:"empty"`
	BrokenMedia     string `yaml:"broken_media"`
	OversizedMedia  string `yaml:"oversized_media"`
	RefusedMedia    string `yaml:"refused_media"`
	OversizedResult string `yaml:"oversized_result"`
	CutArguments    string `yaml:"oversized_arguments"`
	SplitPair       string `yaml:"split_pair"`
	ModelTurn       string `yaml:"model_turn"`
	UserTurn        string `yaml:"user_turn"`
	StandInTool     string `yaml:"stand_in_tool"`
}

// Build implements guard.Settings.
func (c *Config) Build(set *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	for field, text := range reflect.ValueOf(c.Notices).Fields() {
		name := key + ".notices." + field.Tag.Get("yaml")
		d.Require(!transcript.Blank(text.String()), name, "expected some text: providers refuse an empty one")
	}
	return &mender{notices: &c.Notices, flattener: guard.Find[guard.Flattener](set)}
}

// text returns what repair puts in, or "".
func (n *Notices) text(repair transcript.Repair) string {
	switch repair.Rule.Name {
	case "":
		return n.atSite(repair.Defect)
	case transcript.AwaitedResult:
		return n.MissingResult
	case transcript.AfterResult:
		return n.ModelTurn
	case transcript.UserFirst, transcript.UserLast:
		return n.UserTurn
	case transcript.DeclareTools:
		return n.StandInTool
	default:
		return ""
	}
}

func (n *Notices) atSite(defect transcript.Defect) string {
	switch defect {
	case transcript.MissingResult:
		return n.MissingResult
	case transcript.OrphanResult, transcript.SecondResult:
		return n.RemovedResult
	case transcript.EmptyText, transcript.EmptyMessage, transcript.EmptyResult:
		return n.Empty
	case transcript.BrokenMedia:
		return n.BrokenMedia
	case transcript.OversizedMedia:
		return n.OversizedMedia
	case transcript.RefusedMedia:
		return n.RefusedMedia
	case transcript.OversizedResult:
		return n.OversizedResult
	case transcript.OversizedArguments:
		return n.CutArguments
	case transcript.SplitPair:
		return n.SplitPair
	default:
		return ""
	}
}
