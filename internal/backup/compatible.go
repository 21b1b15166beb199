package backup

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"
)

// EncryptionFlag is the API server's flag that names the file with the keys for encryption at rest.
const EncryptionFlag = "encryption-provider-config"

// fixedSettings are those on which the content of a snapshot depends.
var fixedSettings = []struct{ manifest, flag, argument string }{
	{APIServerManifest, "service-cluster-ip-range", "init.service_cidr"},
	{ControllerManagerManifest, "cluster-cidr", "init.pod_cidr"},
	{APIServerManifest, "service-account-issuer", "networking.dnsDomain or service-account-issuer in config"},
}

// CheckSettings returns an error if a control plane with these manifests could not take over the backup's cluster.
func (b *Backup) CheckSettings(manifests Files) error {
	for _, setting := range fixedSettings {
		before, beforeErr := b.Files.Component(setting.manifest)
		after, afterErr := manifests.Component(setting.manifest)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		had := before.flags(setting.flag)
		if len(had) > 0 && !slices.Contains(after.flags(setting.flag), had[0]) {
			return fmt.Errorf("the backup's cluster has the %s %q, but this configuration gives %q. Set %s as it was",
				setting.flag, had[0], after.Flag(setting.flag), setting.argument)
		}
	}
	// The loop has parsed both.
	before, _ := b.Files.Component(APIServerManifest)
	after, _ := manifests.Component(APIServerManifest)
	switch {
	case before.Flag(EncryptionFlag) == "":
		return nil
	case len(b.Files[EncryptionConfig]) == 0:
		return fmt.Errorf("the backup's cluster encrypts data at rest, but the backup has no %s", EncryptionConfig)
	case after.Flag(EncryptionFlag) == "":
		return fmt.Errorf("the backup's cluster encrypts data at rest, which this configuration could not read. In "+
			"config, set %s to %s in apiServer.extraArgs", EncryptionFlag, before.Flag(EncryptionFlag))
	default:
		return nil
	}
}

// CheckEncryptionKeys returns an error unless an EncryptionConfiguration has every key of the backup's.
func (b *Backup) CheckEncryptionKeys(config []byte) error {
	needed, neededErr := encryptionKeys(b.Files[EncryptionConfig])
	present, presentErr := encryptionKeys(config)
	if neededErr != nil || presentErr != nil {
		return errors.New("it or the backup's copy is not an EncryptionConfiguration") // The parser may quote a key.
	}
	for _, key := range needed {
		if !slices.Contains(present, key) {
			return fmt.Errorf("it lacks the %s key %q of the backup's cluster", key.provider, key.name)
		}
	}
	return nil
}

// encryptionKey is a key of a provider such as aescbc, or a KMS plugin, which has no secret.
type encryptionKey struct{ provider, name, secret string }

func encryptionKeys(text []byte) ([]encryptionKey, error) {
	var config struct {
		Resources []struct {
			Providers []map[string]struct {
				Name string
				Keys []struct{ Name, Secret string }
			}
		}
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	var keys []encryptionKey
	for _, group := range config.Resources {
		for _, provider := range group.Providers {
			for kind, settings := range provider {
				if settings.Name != "" {
					keys = append(keys, encryptionKey{provider: kind, name: settings.Name})
				}
				for _, key := range settings.Keys {
					keys = append(keys, encryptionKey{kind, key.Name, key.Secret})
				}
			}
		}
	}
	return keys, nil
}
