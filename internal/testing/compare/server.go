package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/lab"
)

// namespace holds the release, and the objects that name no other.
const namespace = "compare"

var namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}

// server is an API server without controllers, so its objects change only when a tool changes them.
// It uses client-go directly: a fault in the provider's own client must not hide a difference.
type server struct {
	cluster   *lab.Cluster
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
	// builtIn is what the server served when it started.
	builtIn map[schema.GroupVersionResource]struct{}
}

// liveObject is an object with the client for its kind and namespace.
type liveObject struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

func (s *server) start(ctx context.Context) (err error) {
	s.cluster, err = lab.Start(ctx, lab.Options{APIOnly: true, Standalone: true})
	if err != nil {
		return err
	}
	if err := setDefaultNamespace(s.cluster.Kubeconfig); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", s.cluster.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	config.DisableCompression = true
	config.WarningHandler = rest.NoWarnings{}
	s.client = dynamic.NewForConfigOrDie(config)
	s.discovery = discovery.NewDiscoveryClientForConfigOrDie(config)
	s.builtIn, err = s.resources()
	return err
}

// setDefaultNamespace is for kubectl, whose --namespace would refuse objects that name another.
func setDefaultNamespace(kubeconfig string) error {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return err
	}
	config.Contexts[config.CurrentContext].Namespace = namespace
	return clientcmd.WriteToFile(*config, kubeconfig)
}

func (s *server) stop() error {
	if s.cluster == nil {
		return nil
	}
	return s.cluster.Stop()
}

// reset leaves the server as new, with an empty namespace. Emptying a server is much cheaper than
// starting one.
func (s *server) reset(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 5*time.Minute, true, s.deleteAll)
	if errors.Is(err, errBuiltInChanged) {
		err = errors.Join(s.stop(), s.start(ctx))
	}
	if err != nil {
		return fmt.Errorf("emptying the API server: %w", err)
	}
	ns := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	ns.SetName(namespace)
	_, err = s.client.Resource(namespaces).Create(ctx, ns, metav1.CreateOptions{})
	return err
}

// errBuiltInChanged means that an input wrote to one of the server's own objects, which no deletion undoes.
var errBuiltInChanged = errors.New("a built-in object was changed")

// deleteAll deletes what clients wrote, and reports whether nothing was left.
func (s *server) deleteAll(ctx context.Context) (done bool, err error) {
	objects, err := s.objects(ctx)
	if err != nil {
		return false, err
	}
	// Namespaces go last, because an object's finalizers cannot be removed once its namespace is gone.
	slices.SortFunc(objects, func(a, b liveObject) int { return strings.Compare(b.GetNamespace(), a.GetNamespace()) })
	for _, live := range objects {
		if byServer, _ := writers(live.Unstructured); byServer {
			return false, errBuiltInChanged
		}
		if err := live.delete(ctx); err != nil {
			return false, err
		}
	}
	served, err := s.resources()
	return len(objects) == 0 && maps.Equal(served, s.builtIn), err
}

// delete deletes an object, and removes the finalizers that no controller is there to remove.
func (o liveObject) delete(ctx context.Context) error {
	err := o.client.Delete(ctx, o.GetName(), metav1.DeleteOptions{})
	kind := o.GroupVersionKind().GroupKind().String()
	// The server itself finalizes a CRD, by deleting its objects.
	if err == nil && len(o.GetFinalizers()) > 0 && kind != "CustomResourceDefinition.apiextensions.k8s.io" {
		patch := []byte(`{"metadata": {"finalizers": null}}`)
		_, err = o.client.Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err == nil && kind == "Namespace" {
		err = o.finalizeNamespace(ctx)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (o liveObject) finalizeNamespace(ctx context.Context) error {
	ns, err := o.client.Get(ctx, o.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	delete(ns.Object, "spec")
	_, err = o.client.Update(ctx, ns, metav1.UpdateOptions{}, "finalize")
	return err
}

func (s *server) resources() (map[schema.GroupVersionResource]struct{}, error) {
	lists, err := s.discovery.ServerPreferredResources()
	// An input's aggregated API has no pod to answer for it.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	stored := discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}
	return discovery.GroupVersionResources(discovery.FilteredBy(stored, lists))
}

// objects returns every object that a client wrote, of any kind and in any namespace.
func (s *server) objects(ctx context.Context) ([]liveObject, error) {
	resources, err := s.resources()
	if err != nil {
		return nil, err
	}
	var objects []liveObject
	var lock sync.Mutex
	var group errgroup.Group
	for resource := range resources {
		group.Go(func() error {
			client := s.client.Resource(resource)
			list, err := client.List(ctx, metav1.ListOptions{})
			if apierrors.IsNotFound(err) {
				return nil // Its CRD has just been deleted.
			}
			if err != nil {
				return fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
			}
			lock.Lock()
			defer lock.Unlock()
			for _, item := range list.Items {
				if byServer, byClient := writers(&item); byClient || !byServer {
					objects = append(objects, liveObject{&item, client.Namespace(item.GetNamespace())})
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return objects, err
}

// writers reports who wrote an object, apart from its status. The server alone writes the built-in roles.
func writers(u *unstructured.Unstructured) (byServer, byClient bool) {
	for _, entry := range u.GetManagedFields() {
		switch {
		case entry.Subresource == "status":
		case entry.Manager == "kube-apiserver", strings.HasPrefix(entry.Manager, "api-priority-and-fairness-"):
			byServer = true
		default:
			byClient = true
		}
	}
	return byServer, byClient
}
