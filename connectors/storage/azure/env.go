package azure

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// FromEnv makes a store as the Azure tools do: from AZURE_STORAGE_CONNECTION_STRING, or else from AZURE_STORAGE_ACCOUNT
// and AZURE_STORAGE_SERVICE_ENDPOINT with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN. Without those two it uses
// DefaultAzureCredential, which takes a service principal, a workload or managed identity, or the login of az.
func FromEnv(context.Context) (*Store, error) {
	if text := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); text != "" {
		return New(fromConnectionString(text))
	}
	c := Config{
		Account:    cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_ACCOUNT_NAME")),
		Endpoint:   os.Getenv("AZURE_STORAGE_SERVICE_ENDPOINT"),
		AccountKey: cmp.Or(os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_ACCOUNT_KEY")),
		SASToken:   os.Getenv("AZURE_STORAGE_SAS_TOKEN"),
		Token:      new(entra).token,
	}
	return New(c)
}

func fromConnectionString(text string) Config {
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		name, setting, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[strings.ToLower(name)] = setting
	}
	c := Config{
		Account: parts["accountname"], Endpoint: parts["blobendpoint"],
		AccountKey: parts["accountkey"], SASToken: parts["sharedaccesssignature"],
	}
	if c.Endpoint == "" && accountName.MatchString(c.Account) {
		c.Endpoint = cmp.Or(parts["defaultendpointsprotocol"], "https") + "://" + c.Account + ".blob." +
			cmp.Or(parts["endpointsuffix"], "core.windows.net")
	}
	return c
}

// entra logs in on first use, and keeps the token, for which a login of az would otherwise start a program each time.
type entra struct {
	mu         sync.Mutex
	credential azcore.TokenCredential
	current    azcore.AccessToken
}

func (e *entra) token(ctx context.Context) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Until(e.current.ExpiresOn) > 2*time.Minute {
		return e.current.Token, nil
	}
	if e.credential == nil {
		credential, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return "", err
		}
		e.credential = credential
	}
	fresh, err := e.credential.GetToken(ctx, policy.TokenRequestOptions{
		Scopes: []string{"https://storage.azure.com/.default"},
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", login, err)
	}
	e.current = fresh
	return fresh.Token, nil
}
