package attr

// Validators for the arguments of resources that configure a host.
var (
	IsAbsolutePath = MatchesPattern(`^/[^\x00\n]*[^/\x00\n]$`,
		"must be an absolute path, on one line and without a final slash")
	IsOwner = MatchesPattern(`^[^:\s]+( [^:\s]+)*(:[^:\s]+( [^:\s]+)*)?$`,
		"must be user or user:group, by name or number")
	IsMode            = MatchesPattern(`^[0-7]{3,4}$`, `must be octal, such as "0644"`)
	IsImageRepository = MatchesPattern(`^[\w.:\[\]-]+(/[\w.-]+)*$`,
		"must be a registry with an optional path, without a scheme or a final slash")
)
