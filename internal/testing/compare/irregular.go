package compare

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Nulls and repeated list keys mean what they do in Helm's create. kubectl refuses repeats, and Helm's upgrade deletes
// nulls and often merges repeats. They are therefore drawn only in charts, and in objects of their own.

// repeatsPerObject is the number of repeats that are tried on an object.
const repeatsPerObject = 20

// irregularObjects returns the objects to add to each version of a chart, given the versions of an ordinary one.
func irregularObjects(
	ctx context.Context, w writer, m mutator, ordinary []*unstructured.Unstructured,
) ([][]*unstructured.Unstructured, error) {
	repeated, err := withLastingRepeats(ctx, w, m, renamed(ordinary[0], "repeats"))
	if err != nil {
		return nil, err
	}
	versions := make([][]*unstructured.Unstructured, len(ordinary))
	for n, u := range ordinary {
		// The name is new in each version, so that even an upgrade creates the object.
		created := withNullsAndRepeats(ctx, w, m, renamed(u, fmt.Sprint("created-", n+1)))
		versions[n] = append(versions[n], created)
		if repeated != nil {
			upgraded := repeated.DeepCopy()
			upgraded.SetAnnotations(map[string]string{"version": fmt.Sprint(n + 1)})
			versions[n] = append(versions[n], upgraded)
		}
	}
	return versions, nil
}

func renamed(u *unstructured.Unstructured, name string) *unstructured.Unstructured {
	u = u.DeepCopy()
	u.SetName(name)
	return u
}

func withNullsAndRepeats(
	ctx context.Context, w writer, m mutator, u *unstructured.Unstructured,
) *unstructured.Unstructured {
	m.nulls = true
	for i := range repeatsPerObject + mutationsPerVersion {
		candidate := u.DeepCopy()
		if i >= repeatsPerObject {
			m.mutate(candidate.Object, reflect.TypeOf(w.typed))
		} else if !m.repeatItem(candidate.Object, reflect.TypeOf(w.typed)) {
			continue
		}
		if !differsOnPurpose(candidate) && w.accepts(ctx, candidate) {
			u = candidate
		}
	}
	return u
}

// differsOnPurpose reports whether an object has a null that Kubewright leaves out, although a create would store it:
// a ServiceAccount's secret, or a limit that has a request.
func differsOnPurpose(u *unstructured.Unstructured) bool {
	leaves := fields{}
	leaves.add("", u.Object)
	for path, value := range leaves {
		if value != null {
			continue
		}
		request := leaves[strings.Replace(path, ".resources.limits.", ".resources.requests.", 1)]
		isSecret := strings.HasPrefix(path, ".secrets[") && strings.HasSuffix(path, "]")
		if isSecret || request != nil && request != null {
			return true
		}
	}
	return false
}

// withLastingRepeats adds repeats that Helm's upgrade leaves as they are. It returns nil if it finds none.
func withLastingRepeats(
	ctx context.Context, w writer, m mutator, u *unstructured.Unstructured,
) (repeated *unstructured.Unstructured, _ error) {
	for range repeatsPerObject {
		candidate := u.DeepCopy()
		if !m.repeatItem(candidate.Object, reflect.TypeOf(w.typed)) {
			break
		}
		lasts, err := survivesUpgrade(ctx, w, candidate)
		if err != nil {
			return nil, err
		}
		if lasts {
			u, repeated = candidate, candidate
		}
	}
	return repeated, nil
}

// survivesUpgrade reports whether an object can be created, and Helm's patch for the same manifest changes nothing.
func survivesUpgrade(ctx context.Context, w writer, u *unstructured.Unstructured) (bool, error) {
	created, err := w.write(ctx, u, nil)
	if err != nil {
		return false, ctx.Err()
	}
	w.last, w.live = u, created
	upgraded, err := w.write(ctx, u, nil)
	survives := err == nil && upgraded.GetResourceVersion() == created.GetResourceVersion()
	return survives, w.client.Delete(ctx, u.GetName(), metav1.DeleteOptions{})
}
