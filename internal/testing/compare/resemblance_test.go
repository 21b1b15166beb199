package compare

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestResembles(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	pem := func(body string) string { return "-----BEGIN KEY-----\n" + body + "\n-----END KEY-----" }
	tests := map[string]struct{ samples, like, unlike []any }{
		"a password": {
			[]any{"k3Jd9a", "Pq81zz"}, []any{"a+b/c9"}, []any{"", "short", "too long", nil, int64(123456)},
		},
		"a URL": {
			[]any{"pg://shop:k3Jd9a@db/x", "pg://shop:Pq81zz@db/x"},
			[]any{"pg://shop:000aaa@db/x"},
			[]any{"pg://shop:000aaa@dc/x", "pg://root:000aaa@db/x", "pg://shop:@db/x", "pg://shop:000aaa@db/x\n"},
		},
		"text between random parts": {
			[]any{"k3J:d9a port=1 x7", "Pq8:1zz port=1 yy"},
			[]any{"aaa:bbb port=1 cc"},
			[]any{"aaa:bbb port=2 cc", "aaa;bbb port=1 cc"},
		},
		"a word that is partly random": {
			[]any{"shoptokenK3Jd", "shoptokenPq81"}, []any{"shoptokenaaaa"}, []any{"roottokenaaaa"},
		},
		"a random number of lines": {
			[]any{"first\nk3\nlast", "first\nPq\nzz\nlast"},
			[]any{"first\na\nb\nc\nlast"},
			[]any{"other", "first\na\nother", "first\nlast"},
		},
		"a random order":     {[]any{"a,b,c", "a,c,b"}, []any{"c,b,a"}, []any{"a,b,b", "a,b"}},
		"a number in a text": {[]any{"n=123", "n=456"}, []any{"n=7"}, []any{"n=", "n=xyz"}},
		"a number":           {[]any{int64(1), int64(2)}, []any{int64(30)}, []any{"3", nil}},
		"bytes":              {[]any{"\xff\x00a", "\xfe\xc3b"}, []any{"é\n"}, []any{"\xff"}},
		"a key":              {[]any{pem("MIa"), pem("MIb")}, []any{pem("MJ\ncd")}, []any{"MIc", pem("MIc") + "x"}},
		"an encoded key": {
			[]any{encoded(pem("a")), encoded(pem("b"))}, []any{encoded(pem("cdef"))}, []any{"Cg=="},
		},
		"no evidence of chance":  {[]any{"a", "a"}, nil, []any{"b"}},
		"shared by chance":       {[]any{"1.2.3", "4.2.5"}, nil, []any{"6.7.8"}},
		"a third sample excuses": {[]any{"1.2.3", "4.2.5", "9.0.9"}, []any{"6.7.8"}, []any{"6.7"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, value := range test.like {
				require.True(t, resembles(value, test.samples), "%q", value)
			}
			for _, value := range test.unlike {
				require.False(t, resembles(value, test.samples), "%q", value)
			}
		})
	}
}

func TestRandomValuesResembleEachOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	text := func(length int, first, last byte) []byte {
		drawn := make([]byte, length)
		for i := range drawn {
			drawn[i] = first + byte(r.IntN(int(last-first)+1))
		}
		return drawn
	}
	hex := func(length int) string { return fmt.Sprintf("%x", text(length/2, 0, 255)) }
	now := time.Date(2026, 12, 31, 23, 0, 0, 0, time.UTC)
	for name, draw := range map[string]func() string{
		"ascii":    func() string { return string(text(32, ' ', '~')) },
		"bytes":    func() string { return string(text(32, 0, 255)) },
		"base64":   func() string { return base64.StdEncoding.EncodeToString(text(256, 0, 255)) },
		"checksum": func() string { return "sha256:" + hex(64) },
		"uuid":     func() string { return strings.Join([]string{hex(8), hex(4), hex(4), hex(4), hex(12)}, "-") },
		"url":      func() string { return "pg://shop:" + string(text(10, '!', '~')) + "@db/shop" },
		"address":  func() string { return fmt.Sprintf("host: 10.96.%d.%d", r.IntN(256), r.IntN(256)) },
		"time": func() string {
			now = now.Add(time.Second + time.Duration(r.Int64N(int64(time.Minute))))
			return now.Format(time.RFC3339Nano)
		},
	} {
		const trials = 200
		furtherRuns := 0
		for range trials {
			first, ours, second := draw(), draw(), draw()
			samples := []any{first, second}
			for !resembles(ours, samples) {
				require.Less(t, len(samples), maxReferenceRuns, "%s: %q is not like %q", name, ours, samples)
				samples = append(samples, draw())
				furtherRuns++
			}
		}
		require.Less(t, furtherRuns, trials/10, name)
	}
}
