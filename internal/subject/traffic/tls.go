package traffic

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/contend/contend/internal/plaintext"
)

// TLSOptions say whom to trust, and who we are.
type TLSOptions struct {
	CACert   string
	Insecure bool
	// Cert and Key are PEM files. The key may be in the first.
	Cert, Key string
}

// Config reads the files that the options name.
func (o TLSOptions) Config() (*tls.Config, error) {
	config, err := TLSConfig(o.CACert, o.Insecure)
	if err != nil || o.Cert+o.Key == "" {
		return config, err
	}
	pair, err := o.keyPair()
	// Left to choose, crypto/tls would in silence hold back a certificate that the server's list does not name.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, err
}

func (o TLSOptions) keyPair() (pair tls.Certificate, err error) {
	if o.Cert == "" {
		return pair, errors.New("--key needs its certificate; give --cert")
	}
	cert, err := plaintext.ReadFile(o.Cert)
	if err != nil {
		return pair, fmt.Errorf("--cert takes a PEM file: %w", err)
	}
	keyFile := cmp.Or(o.Key, o.Cert)
	key, err := plaintext.ReadFile(keyFile)
	switch {
	case err != nil:
		return pair, fmt.Errorf("--key takes a PEM file: %w", err)
	case !bytes.Contains(key, []byte("PRIVATE KEY-----")):
		return pair, fmt.Errorf("%s holds no private key; name the file that does with --key", keyFile)
	case bytes.Contains(key, []byte(" ENCRYPTED ")) || bytes.Contains(key, []byte(",ENCRYPTED")):
		return pair, fmt.Errorf("the key in %s has a passphrase; write one without it, with 'openssl pkey'", keyFile)
	}
	if pair, err = tls.X509KeyPair(cert, key); err != nil {
		return pair, fmt.Errorf("--cert %s with the key in %s: %w", o.Cert, keyFile, err)
	}
	return pair, nil
}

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
