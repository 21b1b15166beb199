package contention

import (
	"errors"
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

func TestForeseen(t *testing.T) {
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
		"claim for many nodes": {
			[]string{"PersistentVolumeClaim/n/data spec: {accessModes: [ReadWriteMany]}", workload("n/new", "", mount)},
			[]string{workload("n/a", "", mount)},
			"",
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
		parseAll := func(texts []string) (objects []*unstructured.Unstructured) {
			for _, text := range texts {
				objects = append(objects, kubetest.Object(t, text))
			}
			return objects
		}
		var names []string
		for _, u := range Foreseen(parseAll(test.declared), parseAll(test.old)) {
			names = append(names, u.GetName())
		}
		assert.Equal(t, test.want, strings.Join(names, " "), name)
	}
}

func TestCausedRejection(t *testing.T) {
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
		assert.Equal(t, test.want, CausedRejection(kubetest.Object(t, test.old), declared, test.rejection), test)
	}
}

func TestStarves(t *testing.T) {
	requesting := func(name, cpu string) string { return workload(name, "resources: {limits: {cpu: "+cpu+"}}", "") }
	for _, test := range []struct {
		old, declared, report string
		want                  bool
	}{
		{requesting("n/old", "1"), requesting("n/new", "1000m"), "3 Insufficient cpu", true},
		{requesting("n/old", "1"), requesting("n/new", "1"), "exceeded quota: q", true},
		{requesting("n/old", "1"), requesting("n/new", "999"), "3 Insufficient cpu", false},
		{requesting("m/old", "1"), requesting("n/new", "1"), "3 Insufficient cpu", false},
		{requesting("n/old", "1"), requesting("n/new", "2"), "didn't match pod anti-affinity rules", true},
		{requesting("n/old", "1"), requesting("n/new", "1"), "image is already present", false},
		{"ConfigMap/n/old", requesting("n/new", "1"), "exceeded quota: q", false},
		{"Thing.a.test/n/old", "Thing.a.test/n/new", "the target is owned by another Thing", true},
		{"Thing.a.test/n/old", "Thing.a.test/n/new", "Conflict: the object has been modified", false},
		{"Thing.a.test/n/old", "Thing.a.test/n/new", "starting", false},
	} {
		got := Starves(kubetest.Object(t, test.old), kubetest.Object(t, test.declared), test.report)
		assert.Equal(t, test.want, got, test)
	}
}

func TestDropAllocations(t *testing.T) {
	service := kubetest.Object(t, `Service/n/new spec: {clusterIPs: [10.0.0.1], healthCheckNodePort: 1,
		ports: [{nodePort: 2}, {nodePort: 3}]}`)
	old := kubetest.Object(t,
		"Service/n/old spec: {clusterIP: 10.0.0.1, healthCheckNodePort: 1, ports: [{nodePort: 2}]}")
	DropAllocations(service, old)
	assert.Equal(t, kubetest.Object(t, "Service/n/new spec: {ports: [{}, {nodePort: 3}]}"), service)
}
