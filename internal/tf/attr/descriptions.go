package attr

// HostDescription describes an argument that names a host.
const HostDescription = "A key of the provider's `hosts`."

// Descriptions of the arguments that select objects.
const (
	KindDescription          = "`Kind[.group]`. The group may be left out where that is unambiguous."
	LabelSelectorDescription = "Such as `app=web,tier!=cache`."
)

// Descriptions of arguments that most Kubernetes types have.
const (
	ClusterDescription = "A key of the provider's `clusters`. Defaults to the default cluster."
	TimeoutDescription = "A duration such as `90s` or `1h`. Defaults to `10m`."
	ObjectDescription  = "One of this resource's objects, as `Kind[.group]/[namespace/]name`."
)
