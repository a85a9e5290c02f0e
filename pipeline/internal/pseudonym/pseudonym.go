// Package pseudonym replaces values by keyed hashes. Users keep the hashes, so their form must not change.
package pseudonym

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// ShortestKey is in bytes. Whoever guesses the key can try out likely values.
const ShortestKey = 16

// hashBytes leaves no real chance that two of a graph's values get one hash.
const hashBytes = 16

// notText never occurs in UTF-8, so it keeps every other input apart from a string's.
const notText = "\xff"

// Key is the secret. It is a function so that no print of a struct can show it.
type Key func() string

type hasher struct {
	mac     hash.Hash
	scratch []byte
}

func (k Key) hasher() *hasher { return &hasher{mac: hmac.New(sha256.New, []byte(k()))} }

// sum lasts until the next call.
func (h *hasher) sum(input string) []byte {
	h.mac.Reset()
	h.scratch = append(h.scratch[:0], input...)
	h.mac.Write(h.scratch)
	h.scratch = h.mac.Sum(h.scratch[:0])
	return h.scratch
}

// hash gives one text to the values that Neo4j takes for equal, such as 1 and 1.0, and to no others.
// Lists and maps keep their shape.
func (h *hasher) hash(v any) any {
	var input string
	switch v := v.(type) {
	case nil:
		return nil
	case []any:
		return value.MapList(v, h.hash)
	case map[string]any:
		hashed := make(map[string]any, len(v))
		for name, item := range v {
			hashed[name] = h.hash(item)
		}
		return hashed
	case string:
		input = v
	case value.Invalid:
		input = v.Text
	default:
		form := value.KeyForm(v)
		input = notText + value.KindOf(form).String() + ":" + value.Text(form)
	}
	return hex.EncodeToString(h.sum(input)[:hashBytes])
}

// Mark tells one key from another, and gives away no more than any hash does.
func (k Key) Mark() string { return hex.EncodeToString(k.hasher().sum(notText + notText)[:hashBytes]) }

func (k Key) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(k.hasher().sum(notText + notText + "cipher")) // the key has 32 bytes
	sealer, _ := cipher.NewGCM(block)                                       // and the block 16
	return sealer
}

// Seal encrypts a text that must be stored and may quote values. The same text gives the same result.
func (k Key) Seal(text string) string {
	if text == "" {
		return ""
	}
	sealer := k.cipher()
	nonce := k.hasher().sum(notText + notText + "nonce" + text)[:sealer.NonceSize()]
	return base64.RawStdEncoding.EncodeToString(sealer.Seal(nonce, nonce, []byte(text), nil))
}

var errSeal = errors.New("the work folder is damaged, or was made with another key of the hash")

// Unseal is the reverse of Seal.
func (k Key) Unseal(sealed string) (string, error) {
	if sealed == "" {
		return "", nil
	}
	sealer := k.cipher()
	data, err := base64.RawStdEncoding.DecodeString(sealed)
	if err != nil || len(data) < sealer.NonceSize() {
		return "", errSeal
	}
	text, err := sealer.Open(nil, data[:sealer.NonceSize()], data[sealer.NonceSize():], nil)
	if err != nil {
		return "", errSeal
	}
	return string(text), nil
}
