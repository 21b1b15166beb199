package templatefuncs

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// The errors do not repeat the value, which may be sensitive.
var (
	errNotADuration = errors.New(`the value is neither a duration such as "1h30m" nor a number of seconds`)
	errTooLong      = errors.New("the duration is over the limit of 292 years")
)

// toDuration converts a duration, its text, or a number of seconds. It returns zero with an error.
func toDuration(value any) (time.Duration, error) {
	if duration, ok := value.(time.Duration); ok {
		return duration, nil
	}
	if text, ok := value.(string); ok {
		return parseDuration(strings.TrimSpace(text))
	}
	switch number := reflect.ValueOf(value); {
	case number.CanInt():
		return fromWholeSeconds(float64(number.Int()))
	case number.CanUint():
		return fromWholeSeconds(float64(number.Uint()))
	case number.CanFloat():
		return fromSeconds(number.Float())
	default:
		return 0, errNotADuration
	}
}

func parseDuration(text string) (time.Duration, error) {
	if duration, err := time.ParseDuration(text); err == nil {
		return duration, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errNotADuration
	}
	return fromSeconds(seconds)
}

func fromSeconds(seconds float64) (time.Duration, error) {
	nanoseconds := seconds * float64(time.Second)
	switch {
	case math.IsNaN(nanoseconds):
		return 0, errNotADuration
	case math.Abs(nanoseconds) >= math.MaxInt64:
		return 0, errTooLong
	default:
		return time.Duration(nanoseconds), nil
	}
}

// fromWholeSeconds multiplies integers, because a float cannot hold every number of nanoseconds.
func fromWholeSeconds(seconds float64) (time.Duration, error) {
	if _, err := fromSeconds(seconds); err != nil {
		return 0, err
	}
	return time.Duration(seconds) * time.Second, nil
}

func days(d time.Duration) float64 { return d.Hours() / 24 }

func weeks(d time.Duration) float64 { return days(d) / 7 }

// inUnit returns a template function that measures a duration. As in Helm, an invalid duration counts as zero.
func inUnit[N int64 | float64](measure func(time.Duration) N) func(any) N {
	return func(value any) N {
		duration, _ := toDuration(value)
		return measure(duration)
	}
}

// toMultiple returns a template function that rounds a duration. An invalid step leaves the duration as it is.
func toMultiple(round func(duration, step time.Duration) time.Duration) func(value, step any) time.Duration {
	return func(value, step any) time.Duration {
		duration, _ := toDuration(value)
		multiple, _ := toDuration(step)
		return round(duration, multiple)
	}
}
