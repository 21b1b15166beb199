package sshconfig

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"
)

// maxIncludeDepth is ssh's limit.
const maxIncludeDepth = 16

// condition says whether the lines of a block apply to the host.
type condition struct {
	applies bool
	// undecidedBy is the place of a Match line that only ssh can evaluate. The block may then apply or not.
	undecidedBy string
}

func (c condition) and(other condition) condition {
	c.applies = c.applies && other.applies
	if c.undecidedBy == "" {
		c.undecidedBy = other.undecidedBy
	}
	return c
}

// walk passes the lines of a file that apply to the host to set, in order.
func (r *resolver) walk(path string, outer condition, depth int) error {
	blocks, err := readFile(path)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		current := outer.and(condition{applies: matchesAny(b.patterns, r.alias)})
		for _, l := range b.lines {
			switch {
			case strings.EqualFold(l.keyword, "match"):
				current, err = r.match(l)
				current = outer.and(current)
			case !current.applies:
			case strings.EqualFold(l.keyword, "include"):
				err = r.include(l, current, depth+1)
			case !r.needs(l):
			case current.undecidedBy != "":
				err = l.errorf("depends on the Match in %s, but only Match all, host and originalhost are "+
					"supported. Set it for this host in an earlier Host block, or in the provider's hosts",
					current.undecidedBy)
			default:
				err = r.set(l)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *resolver) match(l line) (condition, error) {
	words, err := l.words()
	if err != nil {
		return condition{}, err
	}
	result := condition{applies: true}
	for i := 0; i < len(words); i++ {
		criterion, negated := strings.CutPrefix(strings.ToLower(words[i]), "!")
		criterion, argument, hasArgument := strings.Cut(criterion, "=")
		if criterion != "all" && criterion != "canonical" && !hasArgument && i+1 < len(words) {
			i++
			argument = strings.ToLower(words[i])
		}
		patterns := strings.Split(argument, ",")
		matches := true
		switch criterion {
		case "all":
		case "host":
			matches = matchesAny(patterns, strings.ToLower(r.hostName()))
		case "originalhost":
			matches = matchesAny(patterns, strings.ToLower(r.alias))
		case "final":
			return condition{}, l.errorf("final makes ssh read the file twice, which is not supported. %s", ownFile)
		default:
			result.undecidedBy = l.place
			continue
		}
		result.applies = result.applies && matches != negated
	}
	return result, nil
}

// matchesAny reports whether a name matches one of the patterns, and none of those that start with !. The library's
// own matching lets ? stand for no character too, so that Host cp? would apply to cp.
func matchesAny(patterns []string, name string) bool {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matches, _ := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", name); matches {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

func (r *resolver) include(l line, current condition, depth int) error {
	if depth > maxIncludeDepth {
		return l.errorf("is nested more than %d deep. Check that no file includes itself", maxIncludeDepth)
	}
	patterns, err := l.words()
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		paths, err := findIncluded(pattern)
		if err != nil {
			return l.errorf("%w", err)
		}
		for _, path := range paths {
			if err := r.walk(path, current, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func findIncluded(pattern string) ([]string, error) {
	pattern, err := expand(pattern, nil, true)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "~") {
		pattern = "~/.ssh/" + pattern
	}
	pattern, err = homedir.Expand(pattern)
	if err != nil {
		return nil, fmt.Errorf("has a path that is not supported: %w", err)
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("has a %w", err)
	}
	// Unlike in ssh, a wildcard in Go also matches hidden files, such as an editor's swap file.
	isHidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(paths, func(path string) bool { return isHidden(path) && !isHidden(pattern) }), nil
}
