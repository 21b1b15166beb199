package deletion

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/kube"
	"github.com/kubewright/terraform-provider-kubewright/internal/object"
	"github.com/kubewright/terraform-provider-kubewright/internal/testing/kubetest"
)

var (
	target = []object.ID{{Kind: "Namespace", Name: "n"}}
	others = []object.ID{{Kind: "Secret", Namespace: "n", Name: "a"}}
)

func TestErrSaysWhatWouldBeLost(t *testing.T) {
	const unlisted = "objects that these credentials may not list"
	for want, cascade := range map[string]Cascade{
		"this would delete Namespace/n, and the data in it would be lost.": {Data: target},
		"this would delete Namespace/n, and with it Secret/n/a.":           {Data: target, Foreign: others},
		"and with it " + unlisted:                                          {Unlisted: true},
		"and with it Secret/n/a, and " + unlisted:                          {Foreign: others, Unlisted: true},
		"would delete objects that must be kept: Secret/n/a":               {Kept: others},
	} {
		review := Review{Cascade: cascade, id: target[0], verdict: cascade.Judge(Prune, false)}
		require.ErrorContains(t, review.Err("delete"), want)
	}
	require.NoError(t, Review{Cascade: Cascade{Data: target}, verdict: Allow}.Err("delete"))
}

func TestWhySpared(t *testing.T) {
	for name, test := range map[string]struct {
		intent  Intent
		cascade Cascade
		want    string
	}{
		"data, in a cleanup":   {CleanUp, Cascade{Data: target}, "data"},
		"others, in a cleanup": {CleanUp, Cascade{Foreign: others}, "Secret/n/a"},
		"kept objects":         {Destroy, Cascade{Kept: others}, "Secret/n/a"},
		"others, in a destroy": {
			Destroy,
			Cascade{Data: target, Foreign: others},
			"Secret/n/a. To delete it anyway, apply allow_data_loss = true before the destroy",
		},
	} {
		review := Review{Cascade: test.cascade, id: target[0], gate: Gate{Intent: test.intent}}
		require.Equal(t, "Namespace/n holds "+test.want, review.WhySpared(), name)
	}
}

// deleteRecorder keeps the options of the last DELETE.
type deleteRecorder struct {
	kubetest.Responses
	options metav1.DeleteOptions
}

func (r *deleteRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete {
		r.options = metav1.DeleteOptions{}
		if err := json.NewDecoder(request.Body).Decode(&r.options); err != nil {
			return nil, err
		}
	}
	return r.Responses.RoundTrip(request)
}

func TestDeleteHasPreconditions(t *testing.T) {
	recorder := &deleteRecorder{Responses: clusterWith(t, "Pod/n/a")}
	client, err := kube.NewClient(&rest.Config{Host: "http://cluster.test", Transport: recorder})
	require.NoError(t, err)
	gate := Gate{Client: client}
	pod := withUID(t, "Pod/n/a")

	require.NoError(t, gate.ReviewAndExecute(t.Context(), kube.Pods.At("n", "a"), pod))
	require.Equal(t, metav1.NewUIDPreconditions("a"), recorder.options.Preconditions)
	require.Equal(t, new(metav1.DeletePropagationBackground), recorder.options.PropagationPolicy)

	review, err := gate.ReviewOne(t.Context(), pod)
	require.NoError(t, err)
	require.Equal(t, Allow, review.Verdict())
	gone, err := review.Execute(t.Context(), kube.Pods.At("n", "a"), "7")
	require.NoError(t, err)
	require.True(t, gone)
	require.Equal(t, new("7"), recorder.options.Preconditions.ResourceVersion)
}
