package traffic

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"

	"github.com/contend/contend/internal/plaintext"
)

// TLSOptions say whom to trust.
type TLSOptions struct {
	CACert   string
	Insecure bool
}

// Config reads the files that the options name.
func (o TLSOptions) Config() (*tls.Config, error) { return TLSConfig(o.CACert, o.Insecure) }

// TLSConfig trusts the certificates in a PEM file, or the system's if none is named.
func TLSConfig(caCert string, insecure bool) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: insecure}
	if caCert == "" {
		return config, nil
	}
	pem, err := plaintext.ReadFile(caCert)
	if err != nil {
		return nil, fmt.Errorf("--cacert: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--cacert: %s holds no PEM certificate", caCert)
	}
	return config, nil
}

// ReadingClient is for asking a server about itself, not for load. It follows no
// redirect: one leads to a login page, and would carry credentials to another place.
func ReadingClient(config *tls.Config) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// StatusOf leaves out the server's own words for the status, which could be anything.
func StatusOf(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode)))
}
