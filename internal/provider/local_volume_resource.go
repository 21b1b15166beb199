package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/kubewright/terraform-provider-kubewright/internal/host"
	"github.com/kubewright/terraform-provider-kubewright/internal/tfvalue"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed"
	"github.com/kubewright/terraform-provider-kubewright/internal/typed/localvolume"
)

func newLocalVolumeResource() kubernetesResource {
	return newTypedResource[localVolumeModel]("local_volume", localVolumeSchema(), localvolume.Catalog, describeLocalVolume)
}

func localVolumeSchema() schema.Schema {
	return typedSchema("A directory on a host, and a PersistentVolume for it that is tied to the host's node.", "PersistentVolume", isName, map[string]schema.Attribute{
		"host":          required(hostDescription + " The directory is made there, as root."),
		"node":          required("The name of that host's Node.", isName),
		"path":          required("The directory. It is never deleted.", isAbsolutePath),
		"owner":         optional("The directory's `user` or `user:group`: usually the number that the workload runs as. What is in it is left alone.", isOwner),
		"mode":          optional("The directory's mode, such as `0750`.", isMode),
		"capacity":      required("What the volume offers to claims, such as `10Gi`. Nothing enforces it.", isSize),
		"storage_class": optional("The class that claims ask for. It need not exist. Defaults to none.", isName),
		"claim": schema.SingleNestedAttribute{
			MarkdownDescription: "The only claim that may bind to it, whatever that claim's class.",
			Optional:            true,
			Attributes: map[string]schema.Attribute{
				"name":      required("The claim's name.", isName),
				"namespace": optional("Defaults to `default`.", isNamespace),
				"create":    flag("Make the claim too. Defaults to `false`."),
			},
		},

		"phase": computed("`Available`, `Bound` or `Released`."),
	})
}

type localVolumeModel struct {
	typedModel
	Host         types.String `tfsdk:"host"`
	Node         types.String `tfsdk:"node"`
	Path         types.String `tfsdk:"path"`
	Owner        types.String `tfsdk:"owner"`
	Mode         types.String `tfsdk:"mode"`
	Capacity     types.String `tfsdk:"capacity"`
	StorageClass types.String `tfsdk:"storage_class"`
	Claim        types.Object `tfsdk:"claim"`

	Phase types.String `tfsdk:"phase"`
}

type localClaimModel struct {
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	Create    types.Bool   `tfsdk:"create"`
}

func (m *localVolumeModel) hostName() types.String { return m.Host }

func claimIn(ctx context.Context, value types.Object) (*localvolume.Claim, error) {
	var m *localClaimModel
	if err := asError(value.As(ctx, &m, basetypes.ObjectAsOptions{})); m == nil {
		return nil, err
	}
	claim := typed.Claim{Name: m.Name.ValueString(), Namespace: cmp.Or(m.Namespace.ValueString(), defaultNamespace)}
	return &localvolume.Claim{Claim: claim, Create: m.Create.ValueBool()}, nil
}

func (m *localVolumeModel) design(ctx context.Context, _ *localVolumeModel) (*localvolume.Volume, error) {
	meta, metaErr := m.meta()
	claim, claimErr := claimIn(ctx, m.Claim)
	return &localvolume.Volume{
		Meta: meta, Host: m.Host.ValueString(), Node: m.Node.ValueString(), Path: m.Path.ValueString(), Capacity: m.Capacity.ValueString(),
		Access: host.Access{Owner: m.Owner.ValueString(), Mode: m.Mode.ValueString()}, Class: m.StorageClass.ValueString(), Claim: claim,
	}, errors.Join(metaErr, claimErr)
}

func describeLocalVolume(v *localvolume.Volume) arguments {
	found := arguments{"host": orNull(v.Host), "node": orNull(v.Node), "path": v.Path, "capacity": v.Capacity, "storage_class": orNull(v.Class)}
	if v.Claim != nil {
		found["claim"] = arguments{"name": v.Claim.Name, "namespace": v.Claim.Namespace}
	}
	return found
}

// fixedSince leaves an unknown value to the plan that Terraform makes during the apply.
func (m *localVolumeModel) fixedSince(ctx context.Context, prior *localVolumeModel, imported bool) (edits []fixedEdit) {
	const elsewhere = "the volume would point at another directory, and the data stay in the old one"
	if !imported && !tfvalue.KnownOr(m.Node, prior.Node).Equal(prior.Node) {
		edits = append(edits, fixedEdit{"node", elsewhere})
	}
	if !tfvalue.KnownOr(m.Path, prior.Path).Equal(prior.Path) {
		edits = append(edits, fixedEdit{"path", elsewhere})
	}
	before, _ := claimIn(ctx, prior.Claim)
	after, _ := claimIn(ctx, tfvalue.KnownOr(m.Claim, prior.Claim))
	if before != nil && (after == nil || after.Claim != before.Claim) {
		edits = append(edits, fixedEdit{argument: "claim"})
	}
	return edits
}

func (m *localVolumeModel) planComputed(_ *localvolume.Volume, _, _ *localVolumeModel) {
	m.Phase = types.StringUnknown()
}

func (m *localVolumeModel) observe(v *localvolume.Volume, o observer) {
	observe(o, &m.Phase, types.StringValue(v.Phase))
}
