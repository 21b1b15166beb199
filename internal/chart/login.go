package chart

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/mitchellh/go-homedir"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/credentials/trace"

	"github.com/kubewright/terraform-provider-kubewright/internal/download"
)

// loggedIn returns the registry with its current login. Docker's file is read for each download, because an
// earlier resource may write it, and because a helper's token may expire during a long apply.
func (r Registry) loggedIn(ctx context.Context) (_ Registry, err error) {
	if r.dockerConfig != "" {
		r.credential, err = dockerLogin(ctx, r.dockerConfig, r.url.Host)
	}
	r.access.Username = r.credential.Username
	r.access.Password = r.credential.Password
	return r, err
}

// dockerLogin returns the login that Docker would use for the host, which may be empty. It does not pass on the
// library's errors, which may quote the file or a helper's output.
func dockerLogin(ctx context.Context, path, host string) (auth.Credential, error) {
	path, err := homedir.Expand(path)
	if err == nil {
		_, err = os.Stat(path) // The library takes a missing file for an empty one, which would hide a typo.
	}
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("reading docker_config: %w. Correct the path, or log in first",
			pendingIfMissing(err))
	}
	store, err := credentials.NewStore(path, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("docker_config: %s cannot be read as Docker's config.json. "+
			"Check its permissions and its syntax", path)
	}

	server := credentials.ServerAddressFromRegistry(host)
	failure := fmt.Errorf("docker_config: the login for %s in %s is not valid. Log in again", host, path)
	ctx, cancel := context.WithTimeout(ctx, download.Timeout)
	defer cancel()
	ctx = trace.WithExecutableTrace(ctx, &trace.ExecutableTrace{ExecuteDone: func(helper, _ string, err error) {
		if err == nil {
			err = errors.New("its answer is not a login")
		}
		failure = fmt.Errorf("docker_config: the credential helper failed: %w. To see why, run `echo %s | %s get`",
			err, server, helper)
	}})
	credential, err := store.Get(ctx, server)
	if err != nil {
		return auth.EmptyCredential, failure
	}
	return credential, nil
}

var errLoginRequired = errors.New("the server requires a login")

// withAdvice extends a certificate or authentication error with advice on what to change in the provider block.
func (r Registry) withAdvice(err error) error {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w. Give its ca_certificate in the provider's registries", err)
	case download.IsCertificateRefused(err):
		return fmt.Errorf("%w. Give a client_certificate that the server accepts in the provider's registries", err)
	case !isAuthError(err):
		return err
	case r.credential != auth.EmptyCredential:
		address := download.RedactURL(r.url.String())
		err = fmt.Errorf("%w. Check the login for %s in the provider's registries", err, address)
	case r.dockerConfig != "":
		err = fmt.Errorf("%w. The docker_config %s has no login for %s: log in first", err, r.dockerConfig, r.url.Host)
	default:
		err = fmt.Errorf("%w. The provider's registries hold no login for this address: add one", err)
	}
	if r.dockerConfig != "" {
		return &PendingFileError{err}
	}
	return err
}

func isAuthError(err error) bool {
	isRefused := hasStatus(err, http.StatusUnauthorized) || hasStatus(err, http.StatusForbidden)
	return isRefused || errors.Is(err, errLoginRequired)
}
