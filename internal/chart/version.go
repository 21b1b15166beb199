package chart

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// CheckVersion returns an error unless the text is empty, a version or a constraint.
func CheckVersion(text string) error {
	if text == "" {
		return nil
	}
	if _, err := semver.NewConstraint(text); err != nil {
		return errors.New(`this is neither a version such as "1.2.3" nor a constraint such as "~1.2" or ">= 1.2, < 2"`)
	}
	return nil
}

func satisfies(version, constraint string) bool {
	parsed, versionErr := semver.NewVersion(version)
	allowed, constraintErr := semver.NewConstraint(constraint)
	return versionErr == nil && constraintErr == nil && allowed.Check(parsed)
}

// anyVersion is a constraint that, unlike *, also matches pre-release versions.
const anyVersion = ">= 0.0.0-0"

// chooseVersion returns the exact version that the reference names, or else the newest that it allows.
func (r Reference) chooseVersion(available []string) (string, error) {
	versions := newestFirst(available)
	constraint := r.Version
	switch {
	case slices.Contains(versions, constraint):
		return constraint, nil
	case len(versions) == 0:
		return "", errors.New("it has no versions that follow semantic versioning: check the name in chart")
	case constraint == "" && r.Devel:
		constraint = anyVersion
	case constraint == "":
		constraint = "*"
	}
	for _, version := range versions {
		if satisfies(version, constraint) {
			return version, nil
		}
	}
	newest := versions[:min(len(versions), 5)]
	return "", fmt.Errorf("no version matches %q. The newest are %s", constraint, strings.Join(newest, ", "))
}

// newestFirst returns the valid semantic versions in descending order.
func newestFirst(versions []string) []string {
	isInvalid := func(version string) bool { return !satisfies(version, anyVersion) }
	versions = slices.DeleteFunc(slices.Clone(versions), isInvalid)
	slices.SortFunc(versions, func(a, b string) int { return semver.MustParse(b).Compare(semver.MustParse(a)) })
	return versions
}
