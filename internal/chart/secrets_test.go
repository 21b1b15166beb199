package chart

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubewright/terraform-provider-kubewright/internal/testing/acctest"
)

func TestInvalidChartValuesAreNotQuoted(t *testing.T) {
	for _, values := range []string{"a: *hunter2", "a: !!int hunter2", "a: {{hunter2}}"} {
		broken := acctest.NewChart("1.0.0").With("values.yaml", values)
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, broken.Folder()))
		_, folderErr := new(Source).Get(t.Context(), Reference{Chart: filepath.Join(dir, "app")})
		_, archiveErr := fromArchive(broken.Archive(t))
		for _, err := range []error{folderErr, archiveErr} {
			require.ErrorContains(t, err, "values.yaml")
			require.ErrorContains(t, err, "a value may need quotes")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestAReferenceIsPrintedWithoutItsPassword(t *testing.T) {
	for _, scheme := range []string{"https", "oci", "s3"} {
		ref := Reference{Chart: "app", Repository: scheme + "://me:hun' ter2@example.test/charts"}
		require.Equal(t, "app in "+scheme+"://example.test/charts", ref.String())
	}
}
