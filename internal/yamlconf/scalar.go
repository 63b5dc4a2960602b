package yamlconf

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnguard/turnguard/internal/memo"
)

// Enum is a string type with a fixed set of values.
type Enum interface{ Values() []string }

// Shorthand is a struct that may be written as a single value.
type Shorthand interface{ SetShorthand(text string) }

// setScalar parses text into v. Messages quote shown, which is the text before
// variables were expanded, and only for types that cannot hold a secret.
func setScalar(v reflect.Value, text, shown string) error {
	var err error
	valid := true
	switch target := v.Addr().Interface().(type) {
	case **regexp.Regexp:
		*target, err = parsePattern(text)
	case **url.URL:
		*target, err = ParseUpstream(text)
	case Shorthand:
		target.SetShorthand(text)
	case *time.Duration:
		*target, valid = ParseDuration(text)
	case *Size:
		// A comma may be a decimal mark, which ParseBytes would drop.
		n, err := humanize.ParseBytes(text)
		*target, valid = Size(n), err == nil && n <= math.MaxInt && !strings.Contains(text, ",")
	case *bool:
		*target, valid = booleans[strings.ToLower(text)]
	case Enum:
		v.SetString(strings.ToLower(text))
		valid = slices.Contains(target.Values(), v.String())
	default:
		switch v.Kind() {
		case reflect.String:
			v.SetString(text)
		case reflect.Int, reflect.Int64:
			n, err := strconv.ParseInt(text, 10, 64)
			v.SetInt(n)
			valid = err == nil && n >= 0
		case reflect.Float64:
			f, err := strconv.ParseFloat(text, 64)
			v.SetFloat(f)
			valid = err == nil
		default:
			err = fmt.Errorf("expected %s, got a single value", expected(v.Type()))
		}
	}
	if !valid {
		return fmt.Errorf("expected %s, got %q", expected(v.Type()), shown)
	}
	return err
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// expected describes the values of a type.
func expected(t reflect.Type) string {
	switch zero := reflect.Zero(t).Interface().(type) {
	case *regexp.Regexp:
		return "a regular expression"
	case *url.URL:
		return "a URL such as https://api.openai.com"
	case time.Duration:
		return "a duration such as 250ms, 30s or 72h"
	case Size:
		return "a size such as 64KiB or 16MiB"
	case Enum:
		return "one of " + strings.Join(zero.Values(), ", ")
	}
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number, 0 or more"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	}
	return "keys and values"
}

// ParseDuration reads Go's durations, and whole days as in 7d.
func ParseDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		n, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(n) * 24 * time.Hour, err == nil
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d >= 0
}

// patterns lets policies share the many that they inherit.
var patterns memo.Table[compiled]

type compiled struct {
	pattern *regexp.Regexp
	err     error
}

func compile(text string) compiled {
	pattern, err := regexp.Compile(text)
	return compiled{pattern, err}
}

// parsePattern gives nil for "", which is how a policy clears an inherited pattern.
func parsePattern(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	c := patterns.Get(text, compile)
	if bad, ok := errors.AsType[*syntax.Error](c.err); ok {
		return nil, fmt.Errorf("expected a regular expression in RE2 syntax: %s", bad.Code)
	}
	return c.pattern, c.err
}

// ParseUpstream reads the URL of a provider, which must not hold a credential.
func ParseUpstream(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("expected an http:// or https:// URL, such as https://api.openai.com")
	case u.User != nil:
		return nil, errors.New("expected a URL without a user or password: each runtime sends its own credential")
	case u.Port() != "" && !ValidPort(u.Port()):
		return nil, errors.New("expected a port from 0 to 65535")
	}
	return u, nil
}

// ValidPort reports whether port is the number of one.
func ValidPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

var variable = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^}]*)?\})?`)

// expand replaces ${VAR} and ${VAR:-default}. It runs on values that YAML has
// already parsed, so what a variable holds is only ever text.
func expand(text string) (string, error) {
	var faults []string
	text = variable.ReplaceAllStringFunc(text, func(use string) string {
		parts := variable.FindStringSubmatch(use)
		value, set := os.LookupEnv(parts[1])
		fallback, optional := strings.CutPrefix(parts[2], ":-")
		switch {
		case use == "$${":
			return "${"
		case parts[1] == "":
			faults = append(faults, "expected ${NAME} or ${NAME:-default}; write $${ for a literal ${")
		case optional && value == "":
			return fallback
		case !set:
			faults = append(faults, fmt.Sprintf("the environment variable %[1]s is not set; set it, or write ${%[1]s:-default}", parts[1]))
		}
		return value
	})
	if faults != nil {
		return "", errors.New(strings.Join(faults, "; "))
	}
	return text, nil
}

// Size is a number of bytes. In YAML it may carry a unit: 64MiB.
type Size int
