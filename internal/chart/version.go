package chart

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// CheckVersion returns an error unless the text is a version or a constraint.
func CheckVersion(text string) error {
	if _, err := semver.NewConstraint(text); err != nil && text != "" {
		return errors.New(`this is neither a version such as "1.2.3" nor a constraint such as "~1.2" or ">= 1.2, < 2"`)
	}
	return nil
}

func satisfies(version, constraint string) bool {
	parsed, versionErr := semver.NewVersion(version)
	allowed, constraintErr := semver.NewConstraint(constraint)
	return versionErr == nil && constraintErr == nil && allowed.Check(parsed)
}

// choose returns the version that is named exactly, or else the newest that the reference allows.
func (r Reference) choose(versions []string) (string, error) {
	versions = slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !satisfies(version, anyVersion) })
	slices.SortFunc(versions, func(a, b string) int { return semver.MustParse(b).Compare(semver.MustParse(a)) })
	constraint := r.Version
	switch {
	case slices.Contains(versions, constraint):
		return constraint, nil
	case len(versions) == 0:
		return "", errors.New("it has no versions")
	case constraint == "" && r.Devel:
		constraint = anyVersion
	case constraint == "":
		constraint = "*"
	}
	if i := slices.IndexFunc(versions, func(version string) bool { return satisfies(version, constraint) }); i >= 0 {
		return versions[i], nil
	}
	return "", fmt.Errorf("no version matches %q. The newest are %s", constraint, strings.Join(versions[:min(len(versions), 5)], ", "))
}

// anyVersion, unlike *, also matches pre-releases.
const anyVersion = ">= 0.0.0-0"
