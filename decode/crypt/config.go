package crypt

import (
	"crypto/aes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"
	"k8s.io/apiserver/pkg/storage/value/encrypt/secretbox"
)

// configuration is the part of an EncryptionConfiguration that holds keys. The
// API server's own loader would dial the socket of any kms provider.
type configuration struct {
	Kind      string
	Resources []struct {
		Providers []map[string]struct {
			Keys []struct{ Name, Secret string }
		}
	}
}

// Load reads an EncryptionConfiguration, in YAML or JSON. Its errors never
// quote the file.
func Load(path string) (*Keys, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var config configuration
	if err := yaml.Unmarshal(text, &config); err != nil || config.Kind != "EncryptionConfiguration" && config.Kind != "EncryptionConfig" {
		return nil, fmt.Errorf("%s: not an EncryptionConfiguration; give the file that kube-apiserver's --encryption-provider-config names", path)
	}
	keys := &Keys{byPrefix: map[string][]value.Transformer{}}
	for _, resource := range config.Resources {
		for _, providers := range resource.Providers {
			for provider, settings := range providers {
				for _, key := range settings.Keys {
					transformer, err := newTransformer(provider, key.Secret)
					if err != nil {
						return nil, fmt.Errorf("%s: key %q of provider %q: %w", path, key.Name, provider, err)
					}
					prefix := sealedPrefix + provider + ":v1:" + key.Name + ":"
					keys.byPrefix[prefix] = append(keys.byPrefix[prefix], transformer)
				}
			}
		}
	}
	return keys, nil
}

func newTransformer(provider, encoded string) (value.Transformer, error) {
	secret, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, errors.New("the secret is not base64")
	}
	switch provider {
	case "secretbox":
		if len(secret) != 32 {
			return nil, fmt.Errorf("the secret has %d bytes, not 32", len(secret))
		}
		return secretbox.NewSecretboxTransformer([32]byte(secret)), nil
	case "aescbc", "aesgcm":
		block, err := aes.NewCipher(secret)
		if err != nil {
			return nil, fmt.Errorf("the secret has %d bytes, not 16, 24 or 32", len(secret))
		}
		if provider == "aescbc" {
			return aestransformer.NewCBCTransformer(block), nil
		}
		return aestransformer.NewGCMTransformer(block)
	}
	return nil, errors.New("the provider is not aescbc, aesgcm or secretbox")
}
