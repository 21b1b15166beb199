package object

// serverDefaults are the defaults that the API server sets in immutable fields and inside atomic lists, by field name.
// managedFields cannot tell those from declared values.
var serverDefaults = map[string]any{
	"apiGroup":                      "rbac.authorization.k8s.io",
	"apiVersion":                    "v1",
	"attachRequired":                true,
	"completionMode":                "NonIndexed",
	"defaultMode":                   int64(0o644),
	"dnsPolicy":                     "ClusterFirst",
	"expirationSeconds":             int64(3600),
	"kind":                          "PersistentVolumeClaim",
	"phase":                         "Pending",
	"podManagementPolicy":           "OrderedReady",
	"preemptionPolicy":              "PreemptLowerPriority",
	"protocol":                      "TCP",
	"reclaimPolicy":                 "Delete",
	"schedulerName":                 "default-scheduler",
	"scope":                         "*",
	"terminationGracePeriodSeconds": int64(30),
	"terminationMessagePath":        "/dev/termination-log",
	"terminationMessagePolicy":      "File",
	"type":                          "Opaque",
	"volumeBindingMode":             "Immediate",
	"volumeMode":                    "Filesystem",
}

// ServerDefault returns the value that a field of a built-in kind has without being declared, or nil. It knows only the
// defaults that would otherwise make a plan show a recreation or a removal that does not happen.
func ServerDefault(field string) any { return serverDefaults[field] }
