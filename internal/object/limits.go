package object

import (
	"errors"
	"fmt"
	"io"
)

// These limits apply to the input of one Terraform resource.
const (
	MaxBytes   = 64 << 20
	MaxObjects = 20_000
	MaxDepth   = 200
	// MaxValues limits the YAML parser's memory use. A two-byte value takes about 200 bytes once parsed.
	MaxValues = 5_000_000
)

// ErrLimit is wrapped by every error about an exceeded limit.
var ErrLimit = errors.New("over the limit")

// Each of these errors reports one exceeded limit.
var (
	ErrTooLarge       = fmt.Errorf("%w of %d MiB", ErrLimit, MaxBytes>>20)
	ErrTooManyObjects = fmt.Errorf("%w of %d objects in a resource", ErrLimit, MaxObjects)
	ErrTooDeep        = fmt.Errorf("%w of %d levels of nesting", ErrLimit, MaxDepth)
	ErrTooManyValues  = fmt.Errorf("%w of %d million keys and values", ErrLimit, MaxValues/1_000_000)
)

// ReadLimited reads r to the end. It returns ErrTooLarge if r has more than MaxBytes.
func ReadLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("its size is %w", ErrTooLarge)
	}
	return data, err
}
