package testenv

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"
)

var cloudVariable = regexp.MustCompile(`^(AWS|AZURE|GOOGLE|CLOUDSDK)_`)

// Cloud points the variables of the cloud with a scheme at its test store, and at nothing else, and gives a new folder
// in it. Each gets a login or the mark of an emulator, so that none asks a metadata server.
func Cloud(t *testing.T, scheme string) (endpoint, folder string) {
	t.Helper()
	server := map[string]string{"s3": "s3", "gs": "gcs", "az": "azure"}[scheme]
	if !strings.Contains(Services(t, "status", server), "running") {
		Missing(t, "the store is not running: run make test, or scripts/services.sh start %s", server)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); cloudVariable.MatchString(name) {
			t.Setenv(name, "")
		}
	}
	for name, setting := range map[string]string{
		"AWS_ENDPOINT_URL":  Services(t, "url", "s3"),
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,

		"STORAGE_EMULATOR_HOST": Services(t, "url", "gcs"),

		"AZURE_STORAGE_SERVICE_ENDPOINT": Services(t, "url", "azure"), "AZURE_STORAGE_ACCOUNT": "test",
		"AZURE_STORAGE_KEY": "dGVzdC1zZWNyZXQ=",
	} {
		t.Setenv(name, setting)
	}
	return Services(t, "url", server), scheme + "://lake/" + rand.Text()[:8]
}

// S3 is Cloud for the tests that need only one store.
func S3(t *testing.T) (endpoint, folder string) {
	t.Helper()
	return Cloud(t, "s3")
}
