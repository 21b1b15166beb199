package manifest

import (
	"bytes"
	"math"
	"strings"
)

// census is a quick count of what a YAML text holds. The parser builds a whole document before it
// shows any of it, which for a dense one takes a minute and gigabytes. In doubt, it counts too few.
type census struct {
	// values includes keys, collections and documents.
	values, objects int
	hasAliases      bool
}

type censusTaker struct {
	census
	data []byte
	// at is the next byte, and line the first one of its line.
	at, line int
	// flow counts the open brackets. Outside them, parent is the column of the latest key or dash.
	flow, parent int
	// A document's objects are told by its outermost keys named kind: kinds of them, at kindLevel.
	kinds, kindLevel int
}

func takeCensus(data []byte) census {
	t := censusTaker{data: data}
	t.endDocument()
	for t.at < len(data) {
		t.token()
	}
	t.endDocument()
	return t.census
}

func (t *censusTaker) endDocument() {
	t.objects += t.kinds
	t.flow, t.parent, t.kinds, t.kindLevel = 0, -1, 0, math.MaxInt
}

func (t *censusTaker) token() {
	switch b := t.data[t.at]; {
	case b == '\n' || b == '\r':
		t.at++
		t.line = t.at
	case b == ' ' || b == '\t' || b == ':' && (t.flow > 0 || t.isBlank(t.at+1)) || b == ',':
		t.at++
	case b == '#' || b == '%':
		t.skipTo("\r\n")
	case t.at == t.line && t.isSeparator(t.at):
		t.endDocument()
		t.at, t.values = t.at+len("---"), t.values+1
	case b == '[' || b == '{':
		t.at, t.flow, t.values = t.at+1, t.flow+1, t.values+1
	case b == ']' || b == '}':
		t.at, t.flow = t.at+1, max(0, t.flow-1)
	case (b == '-' || b == '?') && t.isBlank(t.at+1):
		// An item that is written out counts for itself, but an empty one has only its dash.
		if t.at, t.parent = t.at+1, t.at-t.line; !t.isFollowedOnItsLine() {
			t.values++
		}
	case b == '&' || b == '!':
		t.skipTo(" \t\r\n,]}")
	default:
		t.hasAliases = t.hasAliases || b == '*'
		t.values++
		t.scalar()
	}
}

func (t *censusTaker) scalar() {
	start, column := t.at, t.at-t.line
	switch b := t.data[start]; b {
	case '"', '\'':
		t.skipQuoted(b)
	case '|', '>':
		t.skipTo("\r\n")
	default:
		t.skipPlain()
	}
	if t.at == len(t.data) || t.data[t.at] != ':' {
		if t.flow == 0 {
			t.skipContinuation()
		}
		return
	}
	level := column
	if t.parent = column; t.flow > 0 {
		level = len(t.data) + t.flow
	}
	if key := t.data[start:t.at]; string(key) == "kind" || string(key) == `"kind"` {
		t.countKind(level)
	}
}

func (t *censusTaker) countKind(level int) {
	const longestKind = 80
	value := t.data[t.at+1 : min(len(t.data), t.at+longestKind)]
	if end := bytes.IndexAny(value, ",}#\r\n"); end >= 0 {
		value = value[:end]
	}
	kind := string(bytes.Trim(value, " \t\"'"))
	if kind == "List" || level > t.kindLevel {
		return
	}
	if level < t.kindLevel {
		t.kinds, t.kindLevel = 0, level
	}
	if kind != "" && !strings.HasSuffix(kind, "List") {
		t.kinds++
	}
}

func (t *censusTaker) skipQuoted(quote byte) {
	for t.at++; t.at < len(t.data); t.at++ {
		switch b := t.data[t.at]; {
		case b == '\\' && quote == '"', b == '\'' && quote == b && t.at+1 < len(t.data) && t.data[t.at+1] == b:
			t.at++
		case b == quote:
			t.at++
			return
		}
	}
	t.at = len(t.data)
}

func (t *censusTaker) skipPlain() {
	for t.at++; t.at < len(t.data); t.at++ {
		switch t.data[t.at] {
		case '\r', '\n':
			if t.flow == 0 {
				return
			}
		case ',', '[', ']', '{', '}':
			if t.flow > 0 {
				return
			}
		case ':':
			if t.isBlank(t.at + 1) {
				return
			}
		case '#':
			if t.isBlank(t.at - 1) {
				return
			}
		}
	}
}

// skipContinuation passes over the further lines of a text: those indented more than its parent.
func (t *censusTaker) skipContinuation() {
	for t.skipTo("\r\n"); t.at < len(t.data); t.skipTo("\r\n") {
		t.at++
		t.line = t.at
		indent := len(t.data) - t.at - len(bytes.TrimLeft(t.data[t.at:], " "))
		if t.isSeparator(t.at) || indent <= t.parent && !t.isBlank(t.at+indent) {
			return
		}
	}
}

func (t *censusTaker) skipTo(ends string) {
	for t.at < len(t.data) && strings.IndexByte(ends, t.data[t.at]) < 0 {
		t.at++
	}
}

func (t *censusTaker) isFollowedOnItsLine() bool {
	rest := bytes.TrimLeft(t.data[t.at:], " \t")
	return len(rest) > 0 && strings.IndexByte("\r\n#&!-", rest[0]) < 0
}

func (t *censusTaker) isSeparator(at int) bool {
	return bytes.HasPrefix(t.data[at:], []byte("---")) && t.isBlank(at+len("---"))
}

func (t *censusTaker) isBlank(at int) bool {
	return at >= len(t.data) || t.data[at] == ' ' || t.data[at] == '\t' || t.data[at] == '\r' || t.data[at] == '\n'
}
