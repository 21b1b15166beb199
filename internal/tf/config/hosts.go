package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	fwattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/remote"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
	"github.com/kubewright/terraform-provider-kubewright/internal/tf/diagnostics"
)

// Hosts holds the hosts of the provider block by name. It is nil while the names are unknown.
type Hosts map[string]*hostEntry

// hostEntry holds either a host or the reason why the host cannot be used.
type hostEntry struct {
	host *remote.Host
	err  error
}

func readHosts(ctx context.Context, config types.Map, diags *diag.Diagnostics) Hosts {
	if config.IsUnknown() {
		return nil
	}
	r := hostReader{config: config.Elements(), hosts: Hosts{}, diags: diags}
	for _, name := range slices.Sorted(maps.Keys(r.config)) {
		r.read(ctx, name)
	}
	return r.hosts
}

type hostReader struct {
	config map[string]fwattr.Value
	hosts  Hosts
	diags  *diag.Diagnostics
}

var errJumpLoop = errors.New("via leads back to this host: remove via from one of the hosts in the loop")

// read returns the entry of a host. It reads the host's jump hosts first.
func (r hostReader) read(ctx context.Context, name string) *hostEntry {
	if entry, ok := r.hosts[name]; ok {
		return entry
	}
	entry := &hostEntry{err: errJumpLoop} // A recursive call sees this error only if via forms a loop.
	r.hosts[name] = entry
	value := r.config[name].(types.Object)
	var model hostSettingsModel
	options := basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true}
	r.diags.Append(value.As(ctx, &model, options)...)

	invalid := model.settings().Validate()
	via := model.Via.ValueString()
	jump := &hostEntry{}
	if r.config[via] != nil {
		jump = r.read(ctx, via)
	} else if via != "" {
		invalid = fmt.Errorf("via is %q, which is not a key of hosts: add that host, or correct the name", via)
	}
	switch {
	case model.Gone.ValueBool():
		entry.err = fmt.Errorf("%s %w", name, remote.ErrGone)
	case !attr.IsKnown(value) || errors.Is(jump.err, remote.ErrUnknown):
		entry.err = fmt.Errorf("%s: %w", name, remote.ErrUnknown)
	case invalid != nil || errors.Is(jump.err, errJumpLoop):
		at := path.Root("hosts").AtMapKey(name)
		entry.err = fmt.Errorf("%s: %w", at, errors.Join(invalid, jump.err))
		r.diags.AddAttributeError(at, "Invalid host settings", entry.err.Error())
	case jump.err != nil: // The error must not wrap ErrGone, because this host may still exist.
		entry.err = fmt.Errorf("%s is reached through %s, which is marked as gone or invalid: "+
			"set via to a working host", name, via)
	default:
		*entry = hostEntry{host: remote.NewHost(name, model.settings(), jump.host)}
	}
	return entry
}

// Find returns the named host, or the reason why it cannot be used.
func (h Hosts) Find(name string) (*remote.Host, error) {
	entry := h[name]
	switch {
	case h == nil:
		return nil, fmt.Errorf("%s: %w", name, remote.ErrUnknown)
	case entry == nil:
		return nil, &noSuchHostError{name, slices.Sorted(maps.Keys(h))}
	default:
		return entry.host, entry.err
	}
}

type noSuchHostError struct {
	name  string
	known []string
}

func (e *noSuchHostError) Error() string {
	return fmt.Sprintf("%q is not a key of the provider's hosts, which are %q. "+keepEntryAdvice, e.name, e.known)
}

// CheckName returns an error for the argument if the name is known and is not a key of the provider's hosts.
func (h Hosts) CheckName(argument string, name types.String) error {
	_, err := h.Find(name.ValueString())
	_, missing := errors.AsType[*noSuchHostError](err)
	if missing && !name.IsUnknown() && !name.IsNull() {
		return diagnostics.InArgument(argument, err)
	}
	return nil
}
