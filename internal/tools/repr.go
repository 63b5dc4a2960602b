package tools

import (
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Python frameworks send a tool's return value as str() writes it. This file turns that into JSON.

const maxReprDepth = 32

// fromPython converts a dict, a list, a dataclass such as Result(ok=True), or a pydantic model, which prints
// as ok=True files=['a']. It returns "" for any other text.
func fromPython(text string) string {
	p := reprParser{rest: text}
	name := p.name()
	switch {
	case name == "" && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")):
		p.rest = text
		if value := p.value(0); p.rest == "" && !p.broken {
			return value
		}
	case name != "" && p.take("("):
		if value := p.items(")", 0); p.rest == "" && !p.broken && strings.HasPrefix(value, `{"`) {
			return value
		}
	case name != "" && strings.HasPrefix(p.rest, "=") && !strings.Contains(text, "\n"):
		// Without a string or a constant, as in "errors=2 total=9", it is a line of a log.
		p.rest = text
		if value := p.items("", 0); p.pythonic && !p.broken {
			return value
		}
	}
	return ""
}

type reprParser struct {
	rest string
	// broken is set at the first error, and pythonic by a string, None, True or False.
	broken, pythonic bool
}

func (p *reprParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \n"), prefix)
	return found
}

func (p *reprParser) fail() string {
	p.rest, p.broken = "", true
	return "null"
}

// name takes a number, or a name with dots in it.
func (p *reprParser) name() string {
	end := strings.IndexFunc(p.rest, func(c rune) bool {
		return (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && !strings.ContainsRune("_.+-", c)
	})
	if end < 0 {
		end = len(p.rest)
	}
	name := p.rest[:end]
	p.rest = p.rest[end:]
	return name
}

var reprConstants = map[string]string{"None": "null", "True": "true", "False": "false"}

func (p *reprParser) value(depth int) string {
	switch {
	case depth > maxReprDepth:
		return p.fail()
	case p.take("{"):
		return p.items("}", depth)
	case p.take("["):
		return p.items("]", depth)
	case p.take("("):
		return p.items(")", depth)
	case p.take("<"):
		return p.object()
	}
	start := p.rest
	name := p.name()
	switch {
	case (name == "" || name == "b") && (strings.HasPrefix(p.rest, "'") || strings.HasPrefix(p.rest, `"`)):
		return p.text()
	case name != "" && strings.HasPrefix(p.rest, "("):
		p.rest = p.rest[1:]
		inner := rawjson.Lenient(p.items(")", depth))
		switch {
		case inner.IsObject():
			return inner.Raw()
		case inner.Len() == 1:
			return inner.First().Raw() // PosixPath('a.pdf'), Decimal('9.50')
		}
		return rawjson.Quote(start[:len(start)-len(p.rest)])
	case reprConstants[name] != "":
		p.pythonic = true
		return reprConstants[name]
	case name == "nan" || name == "inf" || name == "-inf":
		return "null"
	case name != "" && name[0] <= '9' && rawjson.Lenient(name).Exists():
		return name
	}
	return p.fail()
}

// object reads <Status.FAILED: 'failed'> as its value, and <Chart object at 0x7f> as text.
func (p *reprParser) object() string {
	inside, rest, closed := strings.Cut(p.rest, ">")
	if !closed {
		return p.fail()
	}
	p.rest = rest
	if _, value, isEnum := strings.Cut(inside, ": "); isEnum {
		return rawjson.Quote(strings.Trim(value, `'"`))
	}
	return rawjson.Quote("<" + inside + ">")
}

// items reads up to closing, or to the end if that is "". It gives an object if the items have keys.
func (p *reprParser) items(closing string, depth int) string {
	var members, values []string
	for !p.broken && (closing == "" && p.rest != "" || closing != "" && !p.take(closing)) {
		p.take("")
		start := p.rest
		if key := p.name(); key != "" && p.take("=") {
			members = append(members, rawjson.Quote(key)+":"+p.value(depth+1))
		} else {
			p.rest = start
			if value := p.value(depth + 1); closing != "}" || !p.take(":") {
				values = append(values, value)
			} else if value[0] == '"' {
				members = append(members, value+":"+p.value(depth+1))
			} else {
				members = append(members, rawjson.Quote(value)+":"+p.value(depth+1))
			}
		}
		if !p.take(",") && closing != "" && !strings.HasPrefix(p.rest, closing) || closing == "" && len(values) > 0 {
			return p.fail()
		}
	}
	if len(members) > 0 || closing == "}" && len(values) == 0 {
		return "{" + strings.Join(members, ",") + "}"
	}
	return rawjson.Array(values...)
}

func (p *reprParser) text() string {
	quote := p.rest[0]
	var b strings.Builder
	for rest := p.rest[1:]; rest != ""; {
		if rest[0] == quote {
			p.rest, p.pythonic = rest[1:], true
			return rawjson.Quote(b.String())
		}
		c, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			c, tail = '\\', rest[1:] // an escape that Go lacks, such as half a surrogate pair
		}
		b.WriteRune(c)
		rest = tail
	}
	return p.fail()
}
