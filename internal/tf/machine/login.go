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

// Validators for a guest's login. A password may end with the line ending that file() keeps.
var (
	IsUserName = attr.MatchesPattern(`^[a-z_][a-z0-9_-]{0,31}$`,
		"must have up to 32 lower-case letters, digits, underscores and dashes, and start with a letter or underscore")
	IsPassword = attr.MatchesPattern(`^[^\r\n]+\r?\n?$`, "must be one line")
)

// AuthorizedKeysAttribute returns an ssh_authorized_keys argument.
func AuthorizedKeysAttribute(description string) schema.Attribute {
	keys := attr.OptionalStringList(description)
	keys.Validators = append(keys.Validators, listvalidator.ValueStringsAre(attr.StringCheck(checkPublicKey)))
	return keys
}

// checkPublicKey never quotes the text, which may be a private key that was passed by mistake.
func checkPublicKey(text string) error {
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(attr.NormalizeText(text))); err != nil {
		return errors.New("it is not an SSH public key. Use the contents of a .pub file, such as `ssh-ed25519 AAAA…`")
	}
	return nil
}

// ReadAuthorizedKeys returns one line for each key, without blank lines, comments or Windows line endings.
func ReadAuthorizedKeys(list types.List) []string {
	var keys []string
	for line := range strings.Lines(strings.Join(attr.Strings(list), "\n")) {
		line = strings.TrimSpace(attr.NormalizeText(line))
		if line != "" && !strings.HasPrefix(line, "#") {
			keys = append(keys, line)
		}
	}
	return keys
}

// WriteOnlyAttribute returns a write-only string argument that requires wo_version.
func WriteOnlyAttribute(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: description + " The value is not stored in state or plans. It requires `wo_version`, " +
			"which you must change to apply a new value.",
		Optional:   true,
		WriteOnly:  true,
		Sensitive:  true,
		Validators: append(validators, stringvalidator.AlsoRequires(path.MatchRoot("wo_version"))),
	}
}
