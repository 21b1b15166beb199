package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
)

type (
	fields   = typed.Fields
	live     = unstructured.Unstructured
	resource = schema.GroupVersionResource
)

var (
	nodes             = resource{Version: "v1", Resource: "nodes"}
	pods              = resource{Version: "v1", Resource: "pods"}
	secrets           = resource{Version: "v1", Resource: "secrets"}
	configMaps        = resource{Version: "v1", Resource: "configmaps"}
	services          = resource{Version: "v1", Resource: "services"}
	pvcs              = resource{Version: "v1", Resource: "persistentvolumeclaims"}
	persistentVolumes = resource{Version: "v1", Resource: "persistentvolumes"}
	deployments       = resource{Group: "apps", Version: "v1", Resource: "deployments"}
	statefulSets      = resource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	budgets           = resource{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}
)

// api is a controller's client. Its methods return no errors: a failed request panics with a failure, which
// try recovers. That abandons one object until the next pass.
type api struct {
	ctx    context.Context
	client dynamic.Interface
	// log reports each distinct error once.
	log func(error)

	trigger      *trigger
	watching     context.Context
	stopWatching context.CancelFunc
}

type failure struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func connect(t *testing.T, c *acctest.Cluster) api {
	config := rest.CopyConfig(c.Config)
	config.QPS = -1
	config.UserAgent = "manager" // The real operators' binaries have this name, so it is their default field manager.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	var logged sync.Map
	log := func(err error) {
		_, isRepeat := logged.LoadOrStore(err.Error(), true)
		if !isRepeat && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			t.Log("stand-in:", err)
		}
	}
	a := api{client: dynamic.NewForConfigOrDie(config), log: log, trigger: newTrigger()}
	a.ctx = context.WithoutCancel(t.Context())
	a.watching, a.stopWatching = context.WithCancel(a.ctx)
	return a
}

// try calls work, and returns the error of the request that failed in it, if any.
func (a api) try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
			a.log(err)
			a.trigger.fire()
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

// each reconciles every object of a resource. A failure affects only its own object.
func (a api) each(r resource, reconcile func(*live)) {
	_ = a.try(func() {
		for _, u := range a.list(r, "", "") {
			_ = a.try(func() { reconcile(u) })
		}
	})
}

func (a api) list(r resource, namespace, selector string) (items []*live) {
	a.trigger.watch(a.watching, a.client, watchKey{r, namespace})
	options := metav1.ListOptions{LabelSelector: selector}
	for _, item := range must(a.client.Resource(r).Namespace(namespace).List(a.ctx, options)).Items {
		items = append(items, &item)
	}
	return items
}

// get returns nil for an object that does not exist.
func (a api) get(r resource, namespace, name string) *live {
	a.trigger.watch(a.watching, a.client, watchKey{r, namespace})
	u, err := a.client.Resource(r).Namespace(namespace).Get(a.ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return must(u, err)
}

// create creates a child of the owner, unless the child exists. Unlike a real operator's watch, a pass can be
// seconds out of date, so create first checks that the owner has not been deleted.
func (a api) create(r resource, owner *live, content fields) {
	child := &live{Object: typed.ToFields(content)}
	if child.GetName() != "" && a.get(r, owner.GetNamespace(), child.GetName()) != nil {
		return
	}
	owners, _ := meta.UnsafeGuessKindToResource(owner.GroupVersionKind())
	current := a.get(owners, owner.GetNamespace(), owner.GetName())
	if current == nil || current.GetUID() != owner.GetUID() {
		return
	}
	child.SetOwnerReferences(ownedBy(owner))
	created, err := a.clientFor(r, owner).Create(a.ctx, child, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		must(created, err)
	}
}

func ownedBy(owner *live) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
}

// edit calls change, and updates the whole object if change has modified it.
func (a api) edit(r resource, u *live, change func(), subresource ...string) {
	before := typed.ToFields(u.Object)
	change()
	u.Object = typed.ToFields(u.Object)
	if !reflect.DeepEqual(before, u.Object) {
		*u = *must(a.clientFor(r, u).Update(a.ctx, u, metav1.UpdateOptions{}, subresource...))
	}
}

func (a api) setStatus(r resource, u *live, status fields) {
	a.edit(r, u, func() { u.Object["status"] = status }, "status")
}

func (a api) merge(r resource, u *live, patch fields, subresource ...string) {
	client := a.clientFor(r, u)
	must(client.Patch(a.ctx, u.GetName(), types.MergePatchType, encode(patch), metav1.PatchOptions{}, subresource...))
}

func (a api) apply(r resource, manager string, content fields) *live {
	u := &live{Object: typed.ToFields(content)}
	options := metav1.ApplyOptions{FieldManager: manager, Force: true}
	return must(a.clientFor(r, u).Apply(a.ctx, u.GetName(), u, options))
}

func (a api) remove(r resource, u *live) {
	must(u, a.clientFor(r, u).Delete(a.ctx, u.GetName(), metav1.DeleteOptions{}))
}

func (a api) clientFor(r resource, u *live) dynamic.ResourceInterface {
	return a.client.Resource(r).Namespace(u.GetNamespace())
}

func encode(value any) []byte { return must(json.Marshal(value)) }

func hashOf(value any) string { return fmt.Sprintf("%x", sha256.Sum256(encode(value)))[:10] }

func as[T any](content fields) (value T) {
	must(value, runtime.DefaultUnstructuredConverter.FromUnstructured(content, &value))
	return value
}

func stringsAt(content fields, path ...string) []string {
	texts, _, _ := unstructured.NestedStringSlice(content, path...)
	return texts
}
