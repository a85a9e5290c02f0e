// Package azure keeps files in Azure Blob Storage, under names such as az://container/key.
//
// It is a package of its own so that other programs need not compile Microsoft's login.
package azure

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/connectors/storage/internal/objects"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

// Config says where the storage account is, and who asks. The first of AccountKey, SASToken and Token that is set
// logs in. With none, requests are anonymous.
type Config struct {
	// Account is the name of the storage account.
	Account string
	// Endpoint is https://ACCOUNT.blob.core.windows.net unless set.
	Endpoint string
	// AccountKey is one of the account's keys, and SASToken a shared access signature.
	AccountKey, SASToken string
	// Token gives an access token of Microsoft Entra ID, and is called for each request.
	Token func(context.Context) (string, error) `json:"-"`
}

// Format shows no secret, whatever the verb.
func (c Config) Format(out fmt.State, _ rune) {
	_, _ = fmt.Fprintf(out, "{Account:%s Endpoint:%s}", c.Account, address.Shown(c.Endpoint))
}

// MarshalJSON gives *** for each secret.
func (c Config) MarshalJSON() ([]byte, error) {
	type fields Config
	c.Endpoint = address.Shown(c.Endpoint)
	c.AccountKey = address.Stars(c.AccountKey)
	c.SASToken = address.Stars(c.SASToken)
	return json.Marshal(fields(c))
}

// Store is a storage.FileSystem for names that start with az://. It is safe for concurrent use.
type Store struct{ files }

type files interface{ storage.FileSystem }

// Format shows none of the keys that the store holds.
func (Store) Format(out fmt.State, verb rune) { address.PrintAs(out, verb, "azure.Store") }

const login = `set AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY, ` +
	`AZURE_STORAGE_SAS_TOKEN or "az login"`

var accountName = regexp.MustCompile(`^[a-z0-9]{3,24}$`)

// New makes a store from the configuration alone. No error quotes the configuration.
func New(c Config) (*Store, error) {
	if (c.Endpoint == "" || c.AccountKey != "") && !accountName.MatchString(c.Account) {
		return nil, errors.New("an az:// name needs the storage account, of 3 to 24 small letters and digits: " + login)
	}
	endpoint, err := url.Parse(cmp.Or(c.Endpoint, "https://"+c.Account+".blob.core.windows.net"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil {
		return nil, errors.New("the endpoint for az:// is not a URL such as https://ACCOUNT.blob.core.windows.net")
	}
	who := &identity{account: c.Account, token: c.Token}
	if who.key, err = base64.StdEncoding.DecodeString(c.AccountKey); err != nil {
		return nil, errors.New("the storage account's key is not in Base64: copy it whole")
	}
	// The portal gives a signature also as a part of the endpoint.
	if who.signature, err = url.ParseQuery(cmp.Or(strings.TrimPrefix(c.SASToken, "?"), endpoint.RawQuery)); err != nil {
		return nil, errors.New("the shared access signature is not the query of a URL: copy it whole")
	}
	s := &service{
		Client:   objects.Client{Authorize: who.authorize, Explain: explain},
		endpoint: endpoint.Scheme + "://" + endpoint.Host + strings.TrimRight(endpoint.EscapedPath(), "/"),
	}
	return &Store{objects.Store{Service: s, Scheme: "az", Form: "az://CONTAINER/KEY", Login: login}}, nil
}
