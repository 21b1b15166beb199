package contention

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

func workload(name, container, pod string) string {
	return "Deployment.apps/" + name + " spec: {template: {spec: {containers: [{" + container + "}], " + pod + "}}}"
}

func labelled(name, app, pod string) string {
	return strings.Replace(workload(name, "", pod), "template: {", "template: {metadata: {labels: {app: "+app+"}}, ", 1)
}

func policy(name, selector, direction string) string {
	return fmt.Sprintf("NetworkPolicy.networking.k8s.io/%s spec: {podSelector: %s, policyTypes: [%s]}",
		name, selector, direction)
}

func parseAll(t *testing.T, texts ...string) (objects []*unstructured.Unstructured) {
	for _, text := range texts {
		objects = append(objects, kubetest.Object(t, text))
	}
	return objects
}

func namesOf(objects []*unstructured.Unstructured) string {
	var names []string
	for _, u := range objects {
		names = append(names, u.GetName())
	}
	return strings.Join(names, " ")
}

func TestKnownBlockers(t *testing.T) {
	const (
		mount    = "volumes: [{persistentVolumeClaim: {claimName: data}}]"
		port80   = "ports: [{hostPort: 80}]"
		balancer = "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"
		boundPVC = "PersistentVolumeClaim/n/data spec: {volumeName: v}"
	)
	for name, test := range map[string]struct {
		declared, old []string
		want          string
	}{
		"configuration and plain workloads stay": {
			[]string{workload("n/new", "", "")},
			[]string{workload("n/old", "", ""), "ConfigMap/n/c", "Service/n/s " + balancer},
			"",
		},
		"restrictions": {
			nil,
			[]string{"ResourceQuota/n/a", "ValidatingWebhookConfiguration.admissionregistration.k8s.io/b"},
			"a b",
		},
		"host port": {
			[]string{workload("n/new", port80, "")},
			[]string{
				workload("m/a", port80, ""),
				workload("n/b", "ports: [{containerPort: 80}]", "hostNetwork: true"),
				workload("n/c", "ports: [{hostPort: 80, protocol: UDP}, {containerPort: 80}]", ""),
			},
			"a b",
		},
		"host network": {
			[]string{workload("n/new", "name: agent", "hostNetwork: true")},
			[]string{workload("n/a", "name: agent", "hostNetwork: true"), workload("n/b", "name: agent", "")},
			"a",
		},
		"claim": {
			[]string{workload("n/new", "", mount)},
			[]string{workload("n/a", "", mount), workload("m/b", "", mount)},
			"a",
		},
		"claim for many nodes": {[]string{workload("nfs/new", "", mount)}, []string{workload("nfs/a", "", mount)}, ""},
		"network policies": {
			[]string{labelled("n/new", "new", ""), policy("n/declared", "{}", "Ingress")},
			[]string{
				policy("n/a", "{}", "Egress"),
				policy("n/b", "{matchLabels: {app: old}}", "Egress"),
				policy("n/c", "{matchLabels: {app: new}}", "Ingress"),
				policy("m/d", "{}", "Egress"),
			},
			"a",
		},
		"volume, with the pods that hold it": {
			[]string{"PersistentVolumeClaim/n/new spec: {volumeName: v}"},
			[]string{workload("n/a", "", mount), boundPVC},
			"a data",
		},
		"reserved volume": {[]string{"PersistentVolume/v spec: {claimRef: {name: new}}"}, []string{boundPVC}, "data"},
		"address": {
			[]string{"Service/n/new metadata: {annotations: {ips: '::1, 192.0.2.1'}}, spec: {type: LoadBalancer}"},
			[]string{"Service/n/a " + balancer, "Service/n/b spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.2}"},
			"a",
		},
	} {
		claims := parseAll(t,
			"PersistentVolumeClaim/n/data spec: {accessModes: [ReadWriteOnce]}",
			"PersistentVolumeClaim/nfs/data spec: {accessModes: [ReadWriteMany]}")
		blockers := KnownBlockers(parseAll(t, test.declared...), parseAll(t, test.old...), claims)
		assert.Equal(t, test.want, namesOf(blockers), name)
	}
}

func TestCausesOf(t *testing.T) {
	invalid := func(message string) error {
		return apierrors.NewInvalid(schema.GroupKind{}, "new", field.ErrorList{field.Invalid(nil, "", message)})
	}
	denied := func(message string) error {
		return apierrors.NewForbidden(schema.GroupResource{}, "new", errors.New(message))
	}
	allocated := invalid("provided port is already allocated")
	declared := kubetest.Object(t, "Service/n/new spec: {clusterIP: 10.0.0.1, ports: [{nodePort: 30080}]}")
	for _, test := range []struct {
		old       string
		rejection error
		want      bool
	}{
		{"Service/m/old spec: {ports: [{nodePort: 30080}]}", allocated, true},
		{"Service/n/old spec: {healthCheckNodePort: 30080}", allocated, true},
		{"Service/n/old spec: {clusterIPs: [10.0.0.1]}", allocated, true},
		{"Service/n/old spec: {ports: [{nodePort: 30081}]}", allocated, false},
		{"Service/n/old spec: {ports: [{nodePort: 30080}]}", invalid("duplicate name old"), false},
		{"Service/n/old", denied("exceeded quota: q"), true},
		{"Service/m/old", denied("exceeded quota: q"), false},
		{"Secret/n/old", denied("exceeded quota: q"), false},
		{"Service/n/old", denied("host a is already defined in n/old."), true},
		{"Service/n/old", denied("host a is already defined in n/old-2"), false},
		{"Service/n/old", denied("the label old is not allowed"), false},
	} {
		assert.Equal(t, test.want, len(CausesOf(test.rejection, declared, parseAll(t, test.old))) > 0, test)
	}
	old := parseAll(t, "Service/n/old", "ResourceQuota/m/q", "ResourceQuota/n/q2", "ResourceQuota/n/q")
	assert.Equal(t, old[3:], CausesOf(denied("exceeded quota: q, requested: services=1"), declared, old))
}

func TestBlocks(t *testing.T) {
	requesting := func(name, cpu string) string { return workload(name, "resources: {limits: {cpu: "+cpu+"}}", "") }
	reported := func(report string) Symptoms { return Symptoms{Report: report} }
	pod := func(isScheduled, message string) Symptoms {
		const status = "Pod/n/p status: {conditions: [{type: PodScheduled, status: %q, message: %q}]}"
		return Symptoms{Pods: parseAll(t, fmt.Sprintf(status, isScheduled, message))}
	}
	const avoidsOld = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{labelSelector: {matchLabels: {app: old}}}]}}"
	noCPU := pod("False", "3 Insufficient cpu")
	repelled := pod("False", "3 node(s) didn't match pod anti-affinity rules")
	old := requesting("n/old", "1")
	for name, test := range map[string]struct {
		old, declared string
		symptoms      Symptoms
		want          bool
	}{
		"no room":          {old, requesting("n/new", "1000m"), noCPU, true},
		"no free slot":     {old, requesting("n/new", "1"), pod("False", "3 Too many pods"), true},
		"no quota":         {old, requesting("n/new", "1"), reported("exceeded quota: q"), true},
		"larger":           {old, requesting("n/new", "999"), pod("False", "3 Too many pods"), false},
		"other namespace":  {old, requesting("m/new", "1"), noCPU, false},
		"other nodes":      {old, workload("n/new", "", "nodeSelector: {pool: gpu}"), noCPU, false},
		"scheduled since":  {old, requesting("n/new", "1"), pod("True", "3 Insufficient cpu"), false},
		"other problem":    {old, requesting("n/new", "1"), reported("image is already present"), false},
		"avoids the old":   {labelled("n/old", "old", ""), labelled("n/new", "new", avoidsOld), repelled, true},
		"old avoids it":    {labelled("n/old", "old", avoidsOld), labelled("n/new", "old", ""), repelled, true},
		"avoids itself":    {labelled("n/old", "other", ""), labelled("n/new", "old", avoidsOld), repelled, false},
		"not a workload":   {"ConfigMap/n/old", requesting("n/new", "1"), reported("exceeded quota: q"), false},
		"custom, taken":    {"Thing.a.test/n/old", "Thing.a.test/n/new", reported("owned by another Thing"), true},
		"custom, starting": {"Thing.a.test/n/old", "Thing.a.test/n/new", reported("starting"), false},
		"custom, lost write": {
			"Thing.a.test/n/old", "Thing.a.test/n/new", reported("Conflict: the object has been modified"), false,
		},
	} {
		got := Blocks(kubetest.Object(t, test.old), kubetest.Object(t, test.declared), test.symptoms)
		assert.Equal(t, test.want, got, name)
	}
}

func TestDropAllocations(t *testing.T) {
	for name, test := range map[string]struct{ old, next, want string }{
		"the same address": {"clusterIP: a", "clusterIP: a, clusterIPs: [a]", ""},
		"only in the list": {"clusterIP: a", "clusterIPs: [a]", ""},
		"a new address":    {"clusterIP: a", "clusterIP: b", "clusterIP: b"},
		"headless":         {"clusterIP: None", "clusterIP: None", "clusterIP: None"},
		"node ports": {
			"healthCheckNodePort: 3, ports: [{nodePort: 1}]",
			"healthCheckNodePort: 3, ports: [{nodePort: 2}, {nodePort: 1}]",
			"ports: [{nodePort: 2}, {}]",
		},
	} {
		next := kubetest.Object(t, "Service/a spec: {"+test.next+"}")
		DropAllocations(next, kubetest.Object(t, "Service/a spec: {"+test.old+"}"))
		assert.Equal(t, kubetest.Object(t, "Service/a spec: {"+test.want+"}"), next, name)
	}
}
