package golden

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// terraform makes the calls that the CLI would. Any error that the provider reports fails the test.
type terraform struct {
	t       *testing.T
	server  tfprotov6.ProviderServer
	schemas *tfprotov6.GetProviderSchemaResponse
}

func newTerraform(t *testing.T) *terraform {
	t.Helper()
	server := newServer()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	require.Empty(t, errorsIn(schemas.Diagnostics))
	return &terraform{t: t, server: server, schemas: schemas}
}

// configured returns a provider with this provider block.
func configured(t *testing.T, block fields) *terraform {
	t.Helper()
	tf := newTerraform(t)
	config := tf.encode(tf.schemas.Provider, toTerraform(t, tf.schemas.Provider.ValueType(), block))
	validated, err := tf.server.ValidateProviderConfig(t.Context(), &tfprotov6.ValidateProviderConfigRequest{
		Config: config,
	})
	require.NoError(t, err)
	require.Empty(t, errorsIn(validated.Diagnostics))
	response, err := tf.server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: config})
	require.NoError(t, err)
	require.Empty(t, errorsIn(response.Diagnostics))
	return tf
}

func errorsIn(diagnostics []*tfprotov6.Diagnostic) []string {
	var texts []string
	for _, d := range diagnostics {
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			texts = append(texts, d.Summary+": "+d.Detail)
		}
	}
	return texts
}

func (tf *terraform) encode(schema *tfprotov6.Schema, value tftypes.Value) *tfprotov6.DynamicValue {
	tf.t.Helper()
	encoded, err := tfprotov6.NewDynamicValue(schema.ValueType(), value)
	require.NoError(tf.t, err)
	return &encoded
}

// resource is one instance: its configuration, and its state once it has one.
type resource struct {
	*terraform
	typeName string
	schema   *tfprotov6.Schema
	config   tftypes.Value
	state    tftypes.Value
	private  []byte
	identity *tfprotov6.ResourceIdentityData
}

func (tf *terraform) resource(typeName string, config fields) *resource {
	tf.t.Helper()
	schema := tf.schemas.ResourceSchemas[typeName]
	require.NotNil(tf.t, schema, "there is no resource %s", typeName)
	return &resource{
		terraform: tf,
		typeName:  typeName,
		schema:    schema,
		config:    toTerraform(tf.t, schema.ValueType(), config),
		state:     tftypes.NewValue(schema.ValueType(), nil),
	}
}

func (r *resource) decode(encoded *tfprotov6.DynamicValue) tftypes.Value {
	r.t.Helper()
	value, err := encoded.Unmarshal(r.schema.ValueType())
	require.NoError(r.t, err)
	return value
}

func (r *resource) attributes() fields { return fromTerraform(r.t, r.state).(fields) }

// load opens attributes as a state file of schema version 0 spells them.
func (r *resource) load(attributes []byte) {
	r.t.Helper()
	response, err := r.server.UpgradeResourceState(r.t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: r.typeName,
		RawState: &tfprotov6.RawState{JSON: attributes},
	})
	require.NoError(r.t, err)
	require.Empty(r.t, errorsIn(response.Diagnostics))
	r.state = r.decode(response.UpgradedState)
}

// refresh returns the lines of drift.
func (r *resource) refresh() []string {
	r.t.Helper()
	response, err := r.server.ReadResource(r.t.Context(), &tfprotov6.ReadResourceRequest{
		TypeName:        r.typeName,
		CurrentState:    r.encode(r.schema, r.state),
		CurrentIdentity: r.identity,
		Private:         r.private,
	})
	require.NoError(r.t, err)
	require.Empty(r.t, errorsIn(response.Diagnostics))
	r.state = r.decode(response.NewState)
	r.private = response.Private
	r.identity = response.NewIdentity
	var drift []string
	for _, line := range r.attributes()["drift"].([]any) {
		drift = append(drift, line.(string))
	}
	return drift
}

// proposal is the configuration, with the prior value of each computed attribute that it leaves out.
func (r *resource) proposal() tftypes.Value {
	proposed := maps.Clone(as[map[string]tftypes.Value](r.t, r.config))
	prior := as[map[string]tftypes.Value](r.t, r.state)
	for _, attribute := range r.schema.Block.Attributes {
		if value, ok := prior[attribute.Name]; ok && attribute.Computed && proposed[attribute.Name].IsNull() {
			proposed[attribute.Name] = value
		}
	}
	return tftypes.NewValue(r.schema.ValueType(), proposed)
}

// tryPlan leaves the plan's diagnostics to the caller.
func (r *resource) tryPlan() *tfprotov6.PlanResourceChangeResponse {
	r.t.Helper()
	validated, err := r.server.ValidateResourceConfig(r.t.Context(), &tfprotov6.ValidateResourceConfigRequest{
		TypeName:           r.typeName,
		Config:             r.encode(r.schema, r.config),
		ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})
	require.NoError(r.t, err)
	require.Empty(r.t, errorsIn(validated.Diagnostics))
	response, err := r.server.PlanResourceChange(r.t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName:         r.typeName,
		Config:           r.encode(r.schema, r.config),
		PriorState:       r.encode(r.schema, r.state),
		ProposedNewState: r.encode(r.schema, r.proposal()),
		PriorPrivate:     r.private,
		PriorIdentity:    r.identity,
	})
	require.NoError(r.t, err)
	return response
}

// plan returns the planned attributes. It must not be a replacement.
func (r *resource) plan() fields {
	r.t.Helper()
	response := r.tryPlan()
	require.Empty(r.t, errorsIn(response.Diagnostics))
	require.Empty(r.t, response.RequiresReplace)
	return fromTerraform(r.t, r.decode(response.PlannedState)).(fields)
}

func (r *resource) apply() {
	r.t.Helper()
	plan := r.tryPlan()
	require.Empty(r.t, errorsIn(plan.Diagnostics))
	response, err := r.server.ApplyResourceChange(r.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName:        r.typeName,
		Config:          r.encode(r.schema, r.config),
		PriorState:      r.encode(r.schema, r.state),
		PlannedState:    plan.PlannedState,
		PlannedPrivate:  plan.PlannedPrivate,
		PlannedIdentity: plan.PlannedIdentity,
	})
	require.NoError(r.t, err)
	require.Empty(r.t, errorsIn(response.Diagnostics))
	r.state = r.decode(response.NewState)
	r.private = response.Private
	r.identity = response.NewIdentity
}

// read parses a YAML file in testdata.
func read[T any](t *testing.T, name string) T {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	var content T
	require.NoError(t, yaml.UnmarshalStrict(text, &content))
	return content
}

// eachCase runs a subtest for each file in a folder of testdata.
func eachCase[T any](t *testing.T, folder string, test func(*testing.T, T)) {
	t.Helper()
	files, err := os.ReadDir(filepath.Join("testdata", folder))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(file.Name(), ".yaml"), func(t *testing.T) {
			test(t, read[T](t, filepath.Join(folder, file.Name())))
		})
	}
}

// requireSame compares as YAML, whose diff is easier to read than that of nested maps.
func requireSame(t *testing.T, want, got any) {
	t.Helper()
	wantText, err := yaml.Marshal(want)
	require.NoError(t, err)
	gotText, err := yaml.Marshal(got)
	require.NoError(t, err)
	require.Equal(t, string(wantText), string(gotText))
}
