package object

import (
	"errors"
	"fmt"
	"io"
)

// The limits on what one resource may declare.
const (
	MaxBytes   = 64 << 20
	MaxObjects = 20_000
	MaxDepth   = 200
	// MaxValues bounds the parser's memory, of which a value of two bytes takes a hundred times as much.
	MaxValues = 5_000_000
)

// ErrLimit is wrapped by each error that names a limit.
var ErrLimit = errors.New("over the limit")

// One error for each limit.
var (
	ErrTooLarge = fmt.Errorf("%w of %d MiB", ErrLimit, MaxBytes>>20)
	ErrTooMany  = fmt.Errorf("%w of %d objects in a resource", ErrLimit, MaxObjects)
	ErrTooDeep  = fmt.Errorf("%w of %d levels of nesting", ErrLimit, MaxDepth)
	ErrTooDense = fmt.Errorf("%w of %d million keys and values", ErrLimit, MaxValues/1_000_000)
)

// ReadLimited reads everything, unless that is more than MaxBytes.
func ReadLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("its size is %w", ErrTooLarge)
	}
	return data, err
}
