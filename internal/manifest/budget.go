package manifest

import (
	"errors"
	"fmt"
	"math"

	"github.com/kubewright/terraform-provider-kubewright/internal/object"
)

// Budget holds texts, together, to the limits. The zero value has spent nothing.
type Budget struct {
	// expanded counts the bytes of the documents, with aliases and variables written out.
	expanded, values int
}

// anyNumber is the room for objects in a text that is not read for them.
const anyNumber = math.MaxInt

// Check is for a text that a library will parse, knowing no limits. It reports no other fault.
func (b *Budget) Check(name string, data []byte) error {
	data, counted, err := b.admit(name, data, anyNumber)
	if err == nil && counted.hasAliases {
		converter := converter{name: name, expanded: &b.expanded}
		err = eachRoot(name, data, converter.charge)
	}
	if errors.Is(err, object.ErrLimit) {
		return err
	}
	return nil
}

// admit returns a text as UTF-8, unless a glance shows it to be over a limit. It has room
// for so many objects.
func (b *Budget) admit(name string, data []byte, room int) ([]byte, census, error) {
	if len(data) > object.MaxBytes {
		return nil, census{}, fmt.Errorf("%s: its size is %w", name, object.ErrTooLarge)
	}
	data, err := withoutBOMs(data)
	counted := takeCensus(data)
	switch b.values += counted.values; {
	case counted.objects > room:
		err = object.ErrTooMany
	case b.values > object.MaxValues:
		err = object.ErrTooDense
	}
	if err != nil {
		return nil, counted, fmt.Errorf("%s: %w", name, err)
	}
	return data, counted, nil
}
