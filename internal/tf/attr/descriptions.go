package attr

// HostDescription describes an argument that names a host.
const HostDescription = "The name of the host, which must be a key of `hosts` in the provider block."

// Descriptions of the arguments that select objects.
const (
	KindDescription = "The kind of object, as `Kind` or `Kind.group`, such as `Deployment.apps`. " +
		"The group is needed only if several API groups have a kind of that name."
	LabelSelectorDescription = "Selects only objects with matching labels. The syntax is that of " +
		"`kubectl --selector`, such as `app=web,tier!=cache`."
)

// Descriptions of arguments that most Kubernetes types have.
const (
	ClusterDescription = "The name of the cluster, which must be a key of `clusters` in the provider block. " +
		"Defaults to the provider's default cluster."
	TimeoutDescription = "How long the operation may take, as a duration such as `90s` or `1h`. Defaults to `10m`."
	ObjectDescription  = "One of this resource's objects, as `Kind[.group]/[namespace/]name`, " +
		"such as `Deployment/web`."
)
