package heartbeat

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMonitor(t *testing.T) {
	// A history has a character for each second: the beat that was read, or a space if there was no answer.
	for name, test := range map[string]struct {
		history string
		dead    bool
	}{
		"silent":                     {"aaaaaaaaaaaaa", true},
		"not silent for long enough": {"aaaaaaaaaaaa", false},
		"beating":                    {"aaabbbcccdddeeefff", false},
		"stopped":                    {"aaabbbbbbbbbbbbb", true},
		"a read was slow":            {"aaaaa  aaaaaa", true},
		"an outage":                  {"aa             aa", false},
		"silent after an outage":     {"aa             aaaaaaaaaaaaa", true},
	} {
		t.Run(name, func(t *testing.T) {
			var monitor Monitor
			var dead bool
			for second, beat := range test.history {
				if beat != ' ' {
					dead = monitor.IsDead(string(beat), time.Unix(int64(second), 0))
				}
			}
			require.Equal(t, test.dead, dead)
		})
	}
}
