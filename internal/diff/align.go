package diff

import "github.com/pmezard/go-difflib/difflib"

// Match is the position of an item in two sequences. It is -1 for a sequence that lacks the item.
type Match struct{ Before, After int }

// Align matches the equal items of two sequences as a line diff does. It matches the items between those in order,
// and leaves out the ones that are least similar to any other. If similarity is nil, it leaves out the last ones.
func Align(before, after []string, similarity func(Match) int) (matches []Match) {
	// The matcher takes quadratic time for repeated items, so it does not get the ends that are equal anyway.
	shorter := min(len(before), len(after))
	head := 0
	for head < shorter && before[head] == after[head] {
		head++
	}
	tail := 0
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	add := func(i, iEnd, j, jEnd int) {
		for i < iEnd || j < jEnd {
			match := Match{Before: indexBelow(i, iEnd), After: indexBelow(j, jEnd)}
			if similarity != nil && i < iEnd && j < jEnd {
				match = firstMatch(match, (iEnd-i)-(jEnd-j), similarity)
			}
			matches = append(matches, match)
			i = max(i, match.Before+1)
			j = max(j, match.After+1)
		}
	}
	add(0, head, 0, head)
	for _, run := range difflib.NewMatcher(before[head:len(before)-tail], after[head:len(after)-tail]).GetOpCodes() {
		add(head+run.I1, head+run.I2, head+run.J1, head+run.J2)
	}
	add(len(before)-tail, len(before), len(after)-tail, len(after))
	return matches
}

// firstMatch returns a pair of items, or only the one from the longer run if a later item fits the other better. The
// surplus is the number of items that the earlier run has more than the later one.
func firstMatch(pair Match, surplus int, similarity func(Match) int) Match {
	own := similarity(pair)
	for skipped := 1; skipped <= surplus; skipped++ {
		if similarity(Match{pair.Before + skipped, pair.After}) > own {
			return Match{pair.Before, -1}
		}
	}
	for skipped := 1; skipped <= -surplus; skipped++ {
		if similarity(Match{pair.Before, pair.After + skipped}) > own {
			return Match{-1, pair.After}
		}
	}
	return pair
}

func indexBelow(index, end int) int {
	if index >= end {
		return -1
	}
	return index
}
