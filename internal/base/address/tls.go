package address

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// TLS gives the settings that the scheme asks for, or nil for none.
func (u URL) TLS(caFile string) (*tls.Config, error) {
	if caFile != "" && u.Security != "s" {
		return nil, fmt.Errorf("%s:// checks no certificate, so the CA file would have no effect: use %s+s://",
			u.Scheme, u.Product)
	}
	if u.Security == "" {
		return nil, nil
	}
	config, err := Trust(caFile)
	if err == nil {
		config.InsecureSkipVerify = u.Security == "ssc"
	}
	return config, err
}

// Trust trusts the authorities in a PEM file or, without one, those of the system.
func Trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA file %s holds no certificate in PEM form", caFile)
	}
	return config, nil
}
