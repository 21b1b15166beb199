package diff

import "github.com/pmezard/go-difflib/difflib"

// Match is the position of an item in two sequences. It is -1 for a sequence that lacks the item.
type Match struct{ Before, After int }

// Align matches the equal items of two sequences as a line diff does, and the items between those by position.
func Align(before, after []string) (matches []Match) {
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
		for ; i < iEnd || j < jEnd; i, j = i+1, j+1 {
			matches = append(matches, Match{Before: indexBelow(i, iEnd), After: indexBelow(j, jEnd)})
		}
	}
	add(0, head, 0, head)
	for _, run := range difflib.NewMatcher(before[head:len(before)-tail], after[head:len(after)-tail]).GetOpCodes() {
		add(head+run.I1, head+run.I2, head+run.J1, head+run.J2)
	}
	add(len(before)-tail, len(before), len(after)-tail, len(after))
	return matches
}

func indexBelow(index, end int) int {
	if index >= end {
		return -1
	}
	return index
}
