package machine

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/crypto/ssh"

	"github.com/kubewright/terraform-provider-kubewright/internal/tf/attr"
)

// AuthorizedKeysAttribute returns the ssh_authorized_keys argument.
func AuthorizedKeysAttribute() schema.Attribute {
	isPublicKey := attr.StringCheck(func(text string) error {
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(attr.NormalizeText(text))); err != nil {
			return errors.New("this is not the text of a .pub file, such as `ssh-ed25519 AAAA…`")
		}
		return nil
	})
	keys := attr.OptionalStringList("The public keys that may log in.")
	keys.Validators = append(keys.Validators, listvalidator.ValueStringsAre(isPublicKey))
	return keys
}

// ReadAuthorizedKeys returns one line for each key, without blank lines, comments or Windows line endings.
func ReadAuthorizedKeys(list types.List) (keys []string) {
	for line := range strings.Lines(strings.Join(attr.Strings(list), "\n")) {
		if line = strings.TrimSpace(attr.NormalizeText(line)); line != "" && !strings.HasPrefix(line, "#") {
			keys = append(keys, line)
		}
	}
	return keys
}

// WriteOnlyAttribute returns a write-only string argument that requires wo_version.
func WriteOnlyAttribute(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: description + " It is kept out of state and plans, and needs `wo_version`.", Optional: true, WriteOnly: true, Sensitive: true,
		Validators: append(validators, stringvalidator.AlsoRequires(path.MatchRoot("wo_version"))),
	}
}

// Validators for a guest's login.
var (
	IsUserName = attr.Matching(`^[a-z_][a-z0-9_-]{0,31}$`, "must be a user name of lower-case letters, digits, _ and -")
	IsPassword = attr.Matching(`^[^\r\n]+\r?\n?$`, "must be one line")
)
