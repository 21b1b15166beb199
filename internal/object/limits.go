package object

import (
	"errors"
	"fmt"
)

// The limits on what one resource may declare.
const (
	MaxBytes   = 64 << 20
	MaxObjects = 20_000
	MaxDepth   = 200
)

// ErrLimit is wrapped by each error that names a limit.
var ErrLimit = errors.New("over the limit")

// One error for each limit.
var (
	ErrTooLarge = fmt.Errorf("%w of %d MiB", ErrLimit, MaxBytes>>20)
	ErrTooMany  = fmt.Errorf("%w of %d objects in a resource", ErrLimit, MaxObjects)
	ErrTooDeep  = fmt.Errorf("%w of %d levels of nesting", ErrLimit, MaxDepth)
)
